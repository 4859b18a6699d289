"""The write transaction of operations that need the profile: precompute, lock, re-encode, apply, calibrate."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from landsight.enrollment.spool import EncodedPhoto, Spool, open_spool
from landsight.errors import LandmarkError
from landsight.index import database
from landsight.index.reader import IndexReader, open_reader
from landsight.index.records import IndexMetadata, PhotoDescriptors, PhotoRecord, map_photos_by_hash
from landsight.index.writer import IndexWriter, open_writer
from landsight.parallel import parallel_map
from landsight.progress import Progress
from landsight.recognition.profiles import Profile

T = TypeVar("T")
SelectProfile = Callable[[IndexMetadata | None], Profile]
"""Returns the profile to write with, given the metadata of the index, or None for a new index."""


class _ProfileChangedError(Exception):
    """Another process changed the profile after encoding began."""


@dataclass(frozen=True)
class IndexUpdate:
    path: Path
    profile: Profile
    spool: Spool
    progress: Progress
    select_profile: SelectProfile

    @contextmanager
    def open_writer(self, *, recalibrate: bool = False) -> Iterator[IndexWriter]:
        """Open a transaction in which all stored descriptors are those of `profile`.

        A self-calibrated profile is calibrated last, on the resulting photos. If that fails, nothing is written.
        """
        profile, fingerprint = self.profile, self.profile.compute_fingerprint()

        def list_stale_photos(reader: IndexReader) -> list[PhotoRecord] | None:
            """None if the index has the fingerprint of `profile`."""
            if self.select_profile(metadata := reader.get_metadata()) != profile:
                raise _ProfileChangedError
            return None if metadata.fingerprint == fingerprint else reader.list_photos()

        stale_photos = query_if_exists(self.path, list_stale_photos, None)
        get_descriptors = self.reencode_photos(self.path, stale_photos or [])
        with open_writer(self.path) as writer:
            if not writer.is_new() and (stale_photos := list_stale_photos(writer)) is not None:
                recalibrate = True
                for photo in stale_photos:
                    writer.set_descriptors(photo, get_descriptors(writer, photo))
            writer.set_profile(profile.serialize(), fingerprint)
            yield writer
            if profile.is_self_calibrated and (recalibrate or profile.calibrated_decision is None):
                from landsight.calibration.self_calibration import calibrate_profile

                writer.delete_empty_landmarks()
                writer.set_profile(calibrate_profile(profile, writer, self.progress).serialize(), fingerprint)

    def map_stored_photos_by_hash(self) -> dict[str, PhotoRecord]:
        return map_photos_by_hash(query_if_exists(self.path, IndexReader.list_photos, []))

    def reencode_photos(
        self, source_path: Path, photos: Sequence[PhotoRecord]
    ) -> Callable[[IndexReader, PhotoRecord], PhotoDescriptors]:
        """Encode the reference JPEGs of `photos`, from the index at `source_path`, in parallel.

        The returned function gets a photo's descriptors, and encodes a photo that was not in `photos` on demand.
        """

        def encode_photo(photo: PhotoRecord) -> PhotoDescriptors | None:
            try:
                with open_reader(source_path) as reader:
                    reference_jpeg = reader.read_reference_jpeg(photo.id)
            except LandmarkError:  # Another process deleted the photo.
                return None
            return self.profile.encode_photo(reference_jpeg)

        results = self.progress(parallel_map(encode_photo, photos), len(photos), "Re-encoding stored photos")
        handles_by_hash = {
            photo.reference_hash: self.spool.put(EncodedPhoto(descriptors))
            for photo, descriptors in zip(photos, results, strict=True)
            if descriptors
        }

        def get_descriptors(reader: IndexReader, photo: PhotoRecord) -> PhotoDescriptors:
            if handle := handles_by_hash.get(photo.reference_hash):
                return self.spool.get(handle).descriptors
            return self.profile.encode_photo(reader.read_reference_jpeg(photo.id))

        return get_descriptors


def run_update(
    path: Path, select_profile: SelectProfile, progress: Progress, operation: Callable[[IndexUpdate], T]
) -> T:
    """Run `operation`, and retry it with the new profile if another process changes the profile concurrently."""
    while True:
        metadata = query_if_exists(path, IndexReader.get_metadata, None)
        with open_spool(path) as spool:
            try:
                return operation(IndexUpdate(path, select_profile(metadata), spool, progress, select_profile))
            except _ProfileChangedError:
                continue


def refresh_index(update: IndexUpdate) -> None:
    """An empty transaction, which leaves the descriptors and the calibration of `update.profile` in the index."""
    with update.open_writer(recalibrate=True):
        pass


def query_if_exists(path: Path, query: Callable[[IndexReader], T], default: T) -> T:
    """The result of `query`, or `default` if there is no index at `path` yet."""
    if not database.has_database(path):
        return default
    with open_reader(path) as reader:
        return query(reader)
