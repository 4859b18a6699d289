"""The difference between two states of an index, without reference JPEGs and descriptors.

The undo history stores a `Diff` as JSON, so the keys in this module are part of the file format.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

from landsight.index.reader import IndexReader
from landsight.index.records import LandmarkRecord, PhotoRecord, Provenance

T = TypeVar("T")


@dataclass(frozen=True)
class Snapshot:
    landmarks_by_id: dict[str, LandmarkRecord]
    photos_by_original_hash: dict[str, PhotoRecord]
    aliases: dict[str, str]
    imported_change_ids: set[int]


def take_snapshot(reader: IndexReader) -> Snapshot:
    return Snapshot(
        {landmark.id: landmark for landmark in reader.list_landmark_records()},
        {photo.original_hash: photo for photo in reader.list_photos()},
        reader.get_aliases(),
        {change_id for change_id, is_local in reader.get_change_ids().items() if not is_local},
    )


@dataclass(frozen=True)
class Diff:
    """Each pair is the old and the new value, with None for a value that does not exist."""

    landmarks: list[tuple[LandmarkRecord | None, LandmarkRecord | None]]
    """Includes unchanged landmarks whose photos changed, because they may be deleted before an undo needs them."""
    photos: list[tuple[PhotoRecord | None, PhotoRecord | None]]
    aliases: dict[str, tuple[str | None, str | None]]
    added_change_ids: list[int]
    removed_change_ids: list[int]

    @property
    def is_destructive(self) -> bool:
        """Whether a photo was deleted or moved, or a name or a text was overwritten."""
        return any(old and (not new or old.landmark_id != new.landmark_id) for old, new in self.photos) or any(
            old and (not new or old.name != new.name or old.text not in ("", new.text)) for old, new in self.landmarks
        )

    @property
    def has_content_changes(self) -> bool:
        return (
            bool(self.photos)
            or self.is_destructive
            or any(old and new and old.text != new.text for old, new in self.landmarks)
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "entries": [[landmark and _serialize_landmark(landmark) for landmark in pair] for pair in self.landmarks],
            "photos": [[photo and _serialize_photo(photo) for photo in pair] for pair in self.photos],
            "aliases": self.aliases,
            "added_marks": self.added_change_ids,
            "removed_marks": self.removed_change_ids,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Diff:
        return cls(
            landmarks=[(old and _parse_landmark(old), new and _parse_landmark(new)) for old, new in fields["entries"]],
            photos=[(old and _parse_photo(old), new and _parse_photo(new)) for old, new in fields["photos"]],
            aliases={alias_id: (old, new) for alias_id, (old, new) in fields["aliases"].items()},
            added_change_ids=fields["added_marks"],
            removed_change_ids=fields["removed_marks"],
        )


def compute_diff(before: Snapshot, after: Snapshot) -> Diff:
    def get_location(photo: PhotoRecord | None) -> object:
        return photo and (photo.landmark_id, photo.provenance)

    photo_pairs = _pair_values(before.photos_by_original_hash, after.photos_by_original_hash)
    changed_photos = [(old, new) for old, new in photo_pairs.values() if get_location(old) != get_location(new)]
    affected_ids = {photo.landmark_id for pair in changed_photos for photo in pair if photo}
    landmark_pairs = _pair_values(before.landmarks_by_id, after.landmarks_by_id)
    alias_pairs = _pair_values(before.aliases, after.aliases)
    return Diff(
        [(old, new) for landmark_id, (old, new) in landmark_pairs.items() if old != new or landmark_id in affected_ids],
        changed_photos,
        {alias_id: (old, new) for alias_id, (old, new) in alias_pairs.items() if old != new},
        sorted(after.imported_change_ids - before.imported_change_ids),
        sorted(before.imported_change_ids - after.imported_change_ids),
    )


def _pair_values(before: dict[str, T], after: dict[str, T]) -> dict[str, tuple[T | None, T | None]]:
    return {key: (before.get(key), after.get(key)) for key in before | after}


def _serialize_landmark(landmark: LandmarkRecord) -> dict[str, Any]:
    return {
        "id": landmark.id,
        "name": landmark.name,
        "name_mark": landmark.name_change_id,
        "text": landmark.text,
        "text_mark": landmark.text_change_id,
        "file_text": landmark.file_text,
    }


def _parse_landmark(fields: dict[str, Any]) -> LandmarkRecord:
    return LandmarkRecord(
        id=fields["id"],
        name=fields["name"],
        name_change_id=fields["name_mark"],
        text=fields["text"],
        text_change_id=fields["text_mark"],
        file_text=fields["file_text"],
    )


def _serialize_photo(photo: PhotoRecord) -> dict[str, Any]:
    return {
        "id": photo.id,
        "landmark_id": photo.landmark_id,
        "original_hash": photo.original_hash,
        "copy_hash": photo.reference_hash,
        "mark": photo.change_id,
        "origin": {
            "file_name": photo.provenance.file_name,
            "folder": photo.provenance.root_directory,
            "taught_as": photo.provenance.landmark_name,
        },
    }


def _parse_photo(fields: dict[str, Any]) -> PhotoRecord:
    return PhotoRecord(
        id=fields["id"],
        landmark_id=fields["landmark_id"],
        original_hash=fields["original_hash"],
        reference_hash=fields["copy_hash"],
        change_id=fields["mark"],
        provenance=Provenance(
            file_name=fields["origin"]["file_name"],
            root_directory=fields["origin"]["folder"],
            landmark_name=fields["origin"]["taught_as"],
        ),
    )
