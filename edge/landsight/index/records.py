"""The value types of an index.

A *change id* is a random 63-bit integer that identifies one write of a photo, a name or a text, or one commit. The
tables call it `mark`, and `merge` explains its use. It is distinct from the string `history.Change.id`, the public
identifier of an entry in the undo history.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

NO_CHANGE_ID = 0
"""The change id of a text that was never written."""
NEVER_STORED = -1
"""The source change id of a change that was imported only after its value had been deleted."""


@dataclass(frozen=True)
class Landmark:
    """A landmark as the public API returns it."""

    id: str
    """Stable across renames and copies of the index."""
    name: str
    text: str
    photos: int
    """The number of photos."""


@dataclass(frozen=True)
class IndexMetadata:
    """The row of the table `meta`."""

    profile_json: str
    fingerprint: str
    """Identifies the model, preprocessing and whitening that produced the stored descriptors."""
    revision: int
    photo_count: int

    @classmethod
    def from_row(cls, row: tuple) -> IndexMetadata:
        profile_json, fingerprint, revision, photo_count = row
        return cls(profile_json, fingerprint, revision, photo_count)

    def to_row(self) -> tuple:
        return self.profile_json, self.fingerprint, self.revision, self.photo_count


@dataclass(frozen=True)
class LandmarkRecord:
    """A row of the table `landmarks`."""

    id: str
    name: str
    name_change_id: int
    text: str
    text_change_id: int
    file_text: str
    """The content of the landmark's text file at its last enrollment."""

    @property
    def has_edited_text(self) -> bool:
        return self.text not in ("", self.file_text)

    @classmethod
    def from_row(cls, row: tuple) -> LandmarkRecord:
        landmark_id, name, name_change_id, text, text_change_id, file_text = row
        return cls(landmark_id, name, name_change_id, text, text_change_id, file_text)

    def to_row(self) -> tuple:
        return self.id, self.name, self.name_change_id, self.text, self.text_change_id, self.file_text


@dataclass(frozen=True)
class Provenance:
    """The source file of a photo. Synchronizing a directory uses it to detect renames, moves and deletions."""

    file_name: str = ""
    root_directory: str = ""
    """The enrolled directory of landmarks; empty for a photo that was enrolled individually."""
    landmark_name: str = ""
    """The landmark's name in `root_directory`."""


@dataclass(frozen=True)
class PhotoRecord:
    """A row of the table `photos`."""

    id: int
    landmark_id: str | None
    """None for a negative example."""
    original_hash: str
    """The content hash of the enrolled file."""
    reference_hash: str
    """The content hash of the stored reference JPEG."""
    change_id: int
    provenance: Provenance

    @classmethod
    def from_row(cls, row: tuple) -> PhotoRecord:
        photo_id, landmark_id, original_hash, reference_hash, change_id, file_name, root_directory, landmark_name = row
        provenance = Provenance(file_name, root_directory, landmark_name)
        return cls(photo_id, landmark_id, original_hash, reference_hash, change_id, provenance)

    def find_duplicate(self, photos_by_hash: Mapping[str, PhotoRecord]) -> PhotoRecord | None:
        """The record of the same image in `photos_by_hash`, a result of `map_photos_by_hash`."""
        return photos_by_hash.get(self.original_hash) or photos_by_hash.get(self.reference_hash)


@dataclass(frozen=True)
class PhotoDescriptors:
    """A photo's serialized features. They are a cache, which can be recomputed from the reference JPEG."""

    global_descriptor: bytes
    """Held in memory for the shortlist."""
    local_descriptors: bytes
    """Read on demand for verification."""


@dataclass(frozen=True)
class GlobalDescriptorRecord:
    """A row of the table `summaries`, with the landmark of its photo."""

    photo_id: int
    landmark_id: str | None
    global_descriptor: bytes
    local_checksum: int
    """The checksum of the photo's local descriptors."""


def map_photos_by_hash(photos: Iterable[PhotoRecord]) -> dict[str, PhotoRecord]:
    """Key each photo by both hashes, so that an exported reference JPEG is a duplicate of its original."""
    return {content_hash: photo for photo in photos for content_hash in (photo.original_hash, photo.reference_hash)}
