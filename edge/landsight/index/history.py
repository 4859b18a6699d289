"""The undo history: a side file with the values that each destructive change deleted or overwrote.

It is a separate file so that no backup or copy of the index contains a deleted photo. An entry is committed just before
its change, and is valid only if the index has that change's commit id. So a crash between the two commits is harmless.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from landsight.index import database
from landsight.index.checksums import insert_with_checksum, strip_checksums
from landsight.index.diff import Diff, compute_diff, take_snapshot
from landsight.index.formats import UNDO_HISTORY
from landsight.index.names import escape_surrogates
from landsight.index.reader import IndexReader
from landsight.index.records import PhotoDescriptors, PhotoRecord
from landsight.index.writer import IndexWriter

MAX_CHANGE_COUNT = 100


@dataclass(frozen=True)
class Change:
    """An entry of the undo history."""

    id: str
    """The id of the commit that made the change, in hexadecimal."""
    description: str
    time: str
    """ISO 8601, from the device's clock."""
    is_undone: bool
    """Whether the entry is an undo, which a redo reverts."""

    def to_json(self) -> dict[str, object]:
        return {"id": self.id, "description": self.description, "time": self.time, "is_undone": self.is_undone}


@dataclass(frozen=True)
class DeletedPhoto:
    fingerprint: str
    """The index's fingerprint at the time of the deletion, to which `descriptors` belong."""
    reference_jpeg: bytes
    descriptors: PhotoDescriptors


@dataclass
class Recording:
    description: str
    open_history: Callable[[], History]
    """Returns the history within the recording's transaction. A second connection could deadlock with that."""
    change: Change | None = None
    """Set on exit from `record_change`, if an entry was recorded."""


def get_history_path(index_path: Path) -> Path:
    return index_path.with_name(f"{index_path.name}.undo")


class History:
    """Reads and writes the undo history at `path` within the transaction of `connection`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._connection = path, connection

    def list_changes(self, reader: IndexReader) -> list[Change]:
        """The changes that the index of `reader` has committed and not reverted, newest first."""
        is_local_by_change_id = reader.get_change_ids()
        rows = [row for row in self._fetch_rows("changes ORDER BY rowid DESC") if is_local_by_change_id.get(row[0])]
        reverted_commit_ids = {row[1] for row in rows}
        return [
            Change(_format_commit_id(commit_id), description, time, bool(is_undone))
            for commit_id, _, is_undone, time, description in rows
            if commit_id not in reverted_commit_ids
        ]

    def read_diff(self, change: Change) -> Diff:
        if not (rows := self._fetch_rows("diffs WHERE mark = ?", _get_commit_id(change))):
            raise database.create_damage_error(self._path, "a record is missing", UNDO_HISTORY)
        return Diff.from_json(json.loads(rows[0][1]))

    def read_photo(self, change: Change, photo: PhotoRecord) -> DeletedPhoto | None:
        """None if `photo` was already damaged when it was deleted."""
        rows = self._fetch_rows(
            "photos WHERE mark = ? AND original_hash = ?", _get_commit_id(change), photo.original_hash
        )
        if not rows:
            return None
        _, _, fingerprint, reference_jpeg, global_descriptor, local_descriptors = rows[0]
        return DeletedPhoto(fingerprint, reference_jpeg, PhotoDescriptors(global_descriptor, local_descriptors))

    def insert_change(self, change: Change, diff: Diff, reverted_change: Change | None) -> None:
        commit_id = _get_commit_id(change)
        reverted_commit_id = _get_commit_id(reverted_change) if reverted_change else None
        row = (commit_id, reverted_commit_id, int(change.is_undone), change.time, change.description)
        insert_with_checksum(self._connection, "changes", *row)
        insert_with_checksum(self._connection, "diffs", commit_id, json.dumps(diff.to_json()))

    def insert_photo(self, commit_id: int, original_hash: str, photo: DeletedPhoto) -> None:
        blobs = (photo.reference_jpeg, photo.descriptors.global_descriptor, photo.descriptors.local_descriptors)
        insert_with_checksum(self._connection, "photos", commit_id, original_hash, photo.fingerprint, *blobs)

    def prune_changes(self, reader: IndexReader) -> None:
        """Delete the reverted and uncommitted changes, and all but the newest `MAX_CHANGE_COUNT - 1` of the rest."""
        retained_commit_ids = set(map(_get_commit_id, self.list_changes(reader)[: MAX_CHANGE_COUNT - 1]))
        obsolete_keys = [row[:1] for row in self._fetch_rows("changes") if row[0] not in retained_commit_ids]
        for table in ("changes", "diffs", "photos"):
            self._connection.executemany(f"DELETE FROM {table} WHERE mark = ?", obsolete_keys)

    def _fetch_rows(self, from_clause: str, *parameters: object) -> list[tuple]:
        rows = self._connection.execute(f"SELECT * FROM {from_clause}", parameters).fetchall()
        return strip_checksums(rows, self._path, UNDO_HISTORY)


@contextmanager
def _open_history(index_path: Path, *, is_writable: bool) -> Iterator[History]:
    path = get_history_path(index_path)
    if is_writable and not path.exists():
        database.create_private_file(path, index_path)
    open_transaction = database.open_write_transaction if is_writable else database.open_read_transaction
    try:
        with open_transaction(path, UNDO_HISTORY) as connection:
            yield History(path, connection)
    except database.ForeignFileError as error:
        raise database.create_damage_error(path, "its header is invalid", UNDO_HISTORY) from error


def list_changes(reader: IndexReader) -> list[Change]:
    if not database.has_database(get_history_path(reader.path)):
        return []
    with _open_history(reader.path, is_writable=False) as history:
        return history.list_changes(reader)


@contextmanager
def record_change(
    writer: IndexWriter, description: str, *, include_additions: bool = False, reverted_change: Change | None = None
) -> Iterator[Recording]:
    """Record the changes that the block makes through `writer`, if they are destructive.

    `include_additions` also records a block that only adds. `reverted_change` is what the block undoes or redoes.
    """
    before = take_snapshot(writer)
    with ExitStack() as stack:

        @cache
        def open_history() -> History:
            return stack.enter_context(_open_history(writer.path, is_writable=True))

        def save_photo(photo: PhotoRecord) -> None:
            deleted_photo = None
            with suppress(database.DamagedFileError):  # A damaged photo must still be deletable.
                descriptors = writer.read_descriptors(photo.id)
                fingerprint = writer.get_metadata().fingerprint
                deleted_photo = DeletedPhoto(fingerprint, writer.read_reference_jpeg(photo.id), descriptors)
            if deleted_photo:
                open_history().insert_photo(writer.commit_id, photo.original_hash, deleted_photo)

        writer.on_photo_deletion = save_photo
        yield (recording := Recording(description, open_history))
        if not reverted_change and not writer.has_changed():
            return
        writer.delete_empty_landmarks()
        diff = compute_diff(before, take_snapshot(writer))
        is_recorded_addition = include_additions and before.photos_by_original_hash and diff.has_content_changes
        if reverted_change or diff.is_destructive or is_recorded_addition:
            change = recording.change = Change(
                id=_format_commit_id(writer.commit_id),
                description=escape_surrogates(recording.description),
                time=datetime.now().astimezone().isoformat(timespec="seconds"),
                is_undone=reverted_change is not None and not reverted_change.is_undone,
            )
            open_history().prune_changes(writer)
            open_history().insert_change(change, diff, reverted_change)
            # An undo must commit even if nothing was left to revert.
            writer.add_change_ids([writer.commit_id], is_local=True)


def _format_commit_id(commit_id: int) -> str:
    return f"{commit_id:x}"


def _get_commit_id(change: Change) -> int:
    return int(change.id, 16)
