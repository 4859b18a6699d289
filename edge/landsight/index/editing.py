"""Edits of landmarks and photos, each recorded in the undo history."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from landsight.errors import LandmarkError
from landsight.index.history import Change, record_change
from landsight.index.records import LandmarkRecord
from landsight.index.writer import IndexWriter

_MAX_LISTED_NAME_COUNT = 3


class EditConflictError(LandmarkError):
    """Another edit has changed the value that this edit was based on."""


def check_unchanged(landmark: LandmarkRecord, expected_name: str | None, expected_text: str | None) -> None:
    """Raise `EditConflictError` if an expected value other than None differs from that of `landmark`."""
    comparisons = (("name", expected_name, landmark.name), ("text", expected_text, landmark.text))
    for field_name, expected, actual in comparisons:
        if expected not in (None, actual):
            raise EditConflictError(
                f"Someone else has changed the {field_name} of '{landmark.name}'. Compare the two, and save again."
            )


def edit_landmark(writer: IndexWriter, landmark_id: str, name: str | None, text: str | None) -> Change | None:
    old_name = writer.get_landmark_record(landmark_id).name
    with record_change(writer, f"Changed the text of '{old_name}'") as recording:
        if name is not None:
            writer.rename_landmark(landmark_id, name)
            if (new_name := writer.get_landmark_record(landmark_id).name) != old_name:
                recording.description = f"Renamed '{old_name}' to '{new_name}'"
        if text is not None:
            writer.set_text(landmark_id, text)
    return recording.change


def merge_landmarks(writer: IndexWriter, source_id: str, target_id: str) -> Change | None:
    source_name, target_name = writer.get_landmark_record(source_id).name, writer.get_landmark_record(target_id).name
    if source_id == target_id:
        raise LandmarkError(f"'{source_name}' cannot be merged into itself. Name another landmark.")
    with record_change(writer, f"Merged '{source_name}' into '{target_name}'") as recording:
        writer.merge_landmarks(source_id, target_id)
    return recording.change


def delete_landmarks(writer: IndexWriter, landmark_ids: Sequence[str]) -> Change | None:
    with record_change(writer, f"Deleted {_format_names(writer, landmark_ids)}") as recording:
        for landmark_id in landmark_ids:
            writer.delete_landmark(landmark_id)
    return recording.change


def delete_photos(writer: IndexWriter, photo_ids: Iterable[int]) -> Change | None:
    photos = list(map(writer.get_photo, dict.fromkeys(photo_ids)))
    subject = "a photo" if len(photos) == 1 else f"{len(photos):,} photos"
    names = _format_names(writer, [photo.landmark_id for photo in photos])
    with record_change(writer, f"Deleted {subject} of {names}") as recording:
        for photo in photos:
            writer.delete_photo(photo.id)
    return recording.change


def _format_names(writer: IndexWriter, landmark_ids: Iterable[str | None]) -> str:
    distinct_ids = list(dict.fromkeys(landmark_ids))
    names = [
        f"'{writer.get_landmark_record(landmark_id).name}'" if landmark_id else "the ignored views"
        for landmark_id in distinct_ids[:_MAX_LISTED_NAME_COUNT]
    ]
    omitted_count = len(distinct_ids) - len(names)
    return ", ".join(names) + (f" and {omitted_count:,} more" if omitted_count else "")
