"""Online backups of an index, and atomic replacement of a database file."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from landsight.index import database
from landsight.index.reader import open_reader


def back_up_index(index_path: Path, target_path: Path) -> None:
    database.check_distinct_files(target_path, index_path)
    with (
        database.open_read_transaction(index_path) as source,
        replace_atomically(target_path, index_path) as temporary_path,
    ):
        with closing(sqlite3.connect(temporary_path)) as destination:
            destination.execute("PRAGMA journal_mode = OFF")
            source.backup(destination)
        source.execute("ROLLBACK")  # Releases the read lock, so that writers do not wait for the verification.
        with open_reader(temporary_path) as reader:
            reader.path = index_path  # Corruption in the backup comes from the index, so errors must name that.
            reader.verify_all()


@contextmanager
def replace_atomically(target_path: Path, index_path: Path) -> Iterator[Path]:
    """Yield an empty file with the permissions of `index_path`. It replaces `target_path` if the block succeeds."""
    temporary_path = get_temporary_path(target_path)
    try:
        delete_database(temporary_path)
        database.create_private_file(temporary_path, index_path)
        yield temporary_path
        # SQLite would roll the journal of the replaced file back into the new one.
        database.get_journal_path(target_path).unlink(missing_ok=True)
        temporary_path.replace(target_path)
    finally:
        delete_database(temporary_path)


def delete_database(path: Path) -> None:
    database.get_journal_path(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def get_temporary_path(target_path: Path) -> Path:
    """The name is deterministic, so that the next attempt deletes what a killed process left."""
    return target_path.with_name(f".{target_path.name}.partial")
