"""Undo and redo of the changes in the undo history."""

from __future__ import annotations

from collections.abc import Callable

from landsight.errors import LandmarkError
from landsight.index.history import Change, list_changes, record_change
from landsight.index.records import PhotoDescriptors, PhotoRecord
from landsight.index.reverting import DiffReverter, RevertResult
from landsight.index.writer import IndexWriter


def revert_change(
    writer: IndexWriter, history_id: str | None, redo: bool, encode: Callable[[bytes], PhotoDescriptors]
) -> RevertResult:
    """Revert the change whose `Change.id` is `history_id`, or the latest one if that is None.

    `encode` computes the descriptors of a reference JPEG that was deleted under another profile.
    """
    change = _select_change(list_changes(writer), history_id, redo)
    result = RevertResult(change.description)
    with record_change(writer, change.description, reverted_change=change) as recording:
        history = recording.open_history()

        def load_photo(photo: PhotoRecord) -> tuple[bytes, PhotoDescriptors] | None:
            if (deleted := history.read_photo(change, photo)) is None:
                return None
            is_current = deleted.fingerprint == writer.get_metadata().fingerprint
            return deleted.reference_jpeg, deleted.descriptors if is_current else encode(deleted.reference_jpeg)

        DiffReverter(writer, history.read_diff(change), load_photo, result).run()
    return result


def _select_change(changes: list[Change], history_id: str | None, redo: bool) -> Change:
    for change in changes:
        if change.is_undone == redo and history_id in (None, change.id):
            return change
    verb = "redo" if redo else "undo"
    if history_id is None:
        raise LandmarkError(f"There is nothing to {verb}. To bring back older content, import a backup with restore.")
    raise LandmarkError(f"There is no change {history_id} to {verb}. List the recent changes again.")
