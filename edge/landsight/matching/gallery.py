"""One revision of an index in memory: one row of global descriptors per photo, grouped by landmark."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from landsight.index.reader import IndexReader
from landsight.index.records import GlobalDescriptorRecord

_LOCAL_DESCRIPTOR_CACHE_SIZE = 256

ReadLocalDescriptors = Callable[[int, int], bytes]
"""Takes a photo id and the expected checksum of its local descriptors."""


class GalleryLandmark(NamedTuple):
    id: str
    name: str


class Gallery:
    """A group is a range of rows that competes as one candidate: a landmark's photos, or a single negative example.

    Group `g` has the rows from `group_bounds[g]` up to `group_bounds[g + 1]`. The first groups are `landmarks`, and
    the remaining ones are the negative examples.
    """

    def __init__(
        self,
        records: Sequence[GlobalDescriptorRecord],
        names_by_id: Mapping[str, str],
        global_descriptor_dtype: np.dtype,
        read_local_descriptors: ReadLocalDescriptors,
    ) -> None:
        # Sorted by name, so that ties are broken identically in every copy of the index.
        records = sorted(
            records, key=lambda record: (record.landmark_id is None, names_by_id.get(record.landmark_id or "", ""))
        )
        table = np.frombuffer(b"".join(record.global_descriptor for record in records), global_descriptor_dtype)
        self.columns = {name: np.ascontiguousarray(table[name]) for name in global_descriptor_dtype.names or ()}
        self.photo_ids = np.array([record.photo_id for record in records], np.int64)
        landmark_ids = [record.landmark_id for record in records]
        first_rows = [
            row
            for row, landmark_id in enumerate(landmark_ids)
            if not row or landmark_id is None or landmark_id != landmark_ids[row - 1]
        ]
        self.group_bounds = np.array([*first_rows, len(records)])
        self.landmarks = [
            GalleryLandmark(landmark_id, names_by_id[landmark_id])
            for row in first_rows
            if (landmark_id := landmark_ids[row])
        ]
        keys = np.array([(record.photo_id, record.local_checksum) for record in records], np.int64)
        self.get_local_descriptors = lru_cache(_LOCAL_DESCRIPTOR_CACHE_SIZE)(
            lambda row: read_local_descriptors(*keys[row].tolist())
        )
        """Takes a row, and reads from the index on a cache miss."""

    @classmethod
    def from_reader(
        cls, reader: IndexReader, global_descriptor_dtype: np.dtype, read_local_descriptors: ReadLocalDescriptors
    ) -> Gallery:
        names_by_id = {landmark.id: landmark.name for landmark in reader.list_landmarks()}
        return cls(reader.list_global_descriptors(), names_by_id, global_descriptor_dtype, read_local_descriptors)

    def is_negative(self, group: int | np.ndarray) -> np.ndarray:
        """Whether `group` is a negative example; element-wise for an array."""
        return np.asarray(group) >= len(self.landmarks)

    def split_negatives(self, group_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split one value per group into the landmarks' values and the negative examples' values."""
        return group_values[: len(self.landmarks)], group_values[len(self.landmarks) :]

    def promote_negative_examples(self) -> Gallery:
        """A copy in which each negative example is a landmark with an empty id and name, so it can match by itself."""
        gallery = copy(self)
        negative_count = len(self.group_bounds) - 1 - len(self.landmarks)
        gallery.landmarks = self.landmarks + [GalleryLandmark("", "")] * negative_count
        return gallery

    def find_rows(self, photo_ids: Collection[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.photo_ids, list(photo_ids))) if photo_ids else np.empty(0, int)

    def find_groups(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.group_bounds, rows, side="right") - 1
