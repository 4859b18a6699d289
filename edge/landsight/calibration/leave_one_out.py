"""Leave-one-out queries, which test an index on its own photos."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from landsight.frames.image import Image
from landsight.frames.pictures import read_frame
from landsight.index.reader import IndexReader


@dataclass(frozen=True)
class LeaveOneOutQuery:
    """A stored photo. It is a known query with only itself excluded, and an unknown one with its landmark excluded."""

    photo_id: int
    landmark_id: str
    landmark_photo_ids: Collection[int]
    """All photos of the landmark, including `photo_id`."""

    @property
    def is_testable(self) -> bool:
        """Whether the landmark has another photo by which this one can be recognized."""
        return len(self.landmark_photo_ids) > 1

    def load_frame(self, reader: IndexReader) -> Image:
        return read_frame(reader.read_reference_jpeg(self.photo_id))


def create_queries(landmark_ids_by_photo_id: Mapping[int, str | None]) -> list[LeaveOneOutQuery]:
    """One query per photo that is not a negative example, in the order of `landmark_ids_by_photo_id`."""
    photo_ids_by_landmark_id: dict[str | None, list[int]] = defaultdict(list)
    for photo_id, landmark_id in landmark_ids_by_photo_id.items():
        photo_ids_by_landmark_id[landmark_id].append(photo_id)
    return [
        LeaveOneOutQuery(photo_id, landmark_id, photo_ids_by_landmark_id[landmark_id])
        for photo_id, landmark_id in landmark_ids_by_photo_id.items()
        if landmark_id
    ]
