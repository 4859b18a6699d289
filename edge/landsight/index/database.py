"""SQLite transactions on the files in `formats`, with SQLite's errors translated to `IndexFileError`."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from landsight.errors import IndexFileError
from landsight.index.formats import CODES_ONLY_INDEX, FORMATS_BY_APPLICATION_ID, LANDMARK_INDEX, FileFormat

LOCK_TIMEOUT_SECONDS = 60
_read_timeouts_seconds: list[float] = []


class DamagedFileError(IndexFileError):
    """The file has the expected format, but fails a consistency check."""


class ForeignFileError(IndexFileError):
    """The file's header is not Landsight's."""


@contextmanager
def limit_read_timeout(timeout_seconds: float) -> Iterator[None]:
    """Within this block, reads on every thread wait at most `timeout_seconds` for another process's write."""
    _read_timeouts_seconds.append(timeout_seconds)
    try:
        yield
    finally:
        _read_timeouts_seconds.remove(timeout_seconds)


def get_journal_path(path: Path) -> Path:
    return Path(f"{path.resolve()}-journal")


def has_database(path: Path) -> bool:
    """Whether `path` is a non-empty file. A killed first write leaves a file that is empty after its rollback."""
    if path.exists() and get_journal_path(path).exists():
        with _open_connection(path, "rw", LANDMARK_INDEX) as connection:
            connection.execute("PRAGMA schema_version")  # Any read rolls back a hot journal.
    return path.exists() and path.stat().st_size > 0


def is_codes_only(path: Path) -> bool:
    if not has_database(path):
        return False
    with _open_connection(path, "rw", LANDMARK_INDEX) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # Makes the header of a truncated file readable.
        return _read_pragma(connection, "application_id") == CODES_ONLY_INDEX.application_id


def create_private_file(path: Path, index_path: Path) -> None:
    """Create an empty file with the permissions of `index_path`, whose photos it will contain."""
    try:
        path.touch(index_path.stat().st_mode & 0o666 | 0o600)
    except OSError as error:
        raise IndexFileError(
            f"Cannot create a file in {path.parent}: {error.strerror}. Check its permissions and the free space."
        ) from error


def check_distinct_files(other_path: Path, index_path: Path) -> None:
    if other_path.exists() and index_path.exists() and other_path.samefile(index_path):
        raise IndexFileError(f"{other_path} is the index itself. Name another file, or another --index.")


def check_import_sources(index_path: Path, source_paths: Sequence[Path]) -> None:
    if not source_paths:
        raise IndexFileError("No index to import was given. Pass the path of one.")
    for source_path in source_paths:
        if not source_path.exists():
            raise IndexFileError(f"There is no file {source_path} to import. Check the path.")
        check_distinct_files(source_path, index_path)
        if not has_database(source_path):
            raise IndexFileError(f"{source_path} is empty. Copy it again.")


def create_damage_error(path: Path, cause: object, file_format: FileFormat = LANDMARK_INDEX) -> DamagedFileError:
    return DamagedFileError(f"The index {path} is damaged ({cause}). {file_format.repair_hint}")


@contextmanager
def open_read_transaction(
    path: Path, file_format: FileFormat = LANDMARK_INDEX, *, allow_truncated: bool = False
) -> Iterator[sqlite3.Connection]:
    """Yield a connection that reads one consistent snapshot of the file."""
    if not has_database(path):
        raise IndexFileError(
            f"There is no index at {path}. Create it with `landsight {file_format.creation_command}`, or check --index."
        )
    with _open_connection(path, "rw", file_format) as connection:
        if allow_truncated:
            connection.execute("PRAGMA writable_schema = ON")  # Also disables SQLite's check of the file size.
        connection.execute("BEGIN")
        _check_format(path, connection, file_format)
        yield connection


@contextmanager
def open_write_transaction(path: Path, file_format: FileFormat = LANDMARK_INDEX) -> Iterator[sqlite3.Connection]:
    """Yield a connection that commits if the block succeeds. A missing file is created in the same transaction."""
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not has_database(path)
    try:
        with _open_connection(path, "rwc", file_format) as connection:
            stat_at_open = path.stat()
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA secure_delete = ON")  # A deleted photo must not remain in a free page.
            # In KiB. Readers are locked out as soon as the page cache spills to the file.
            connection.execute("PRAGMA cache_size = -16000")
            connection.execute("BEGIN" if is_new else "BEGIN IMMEDIATE")
            if is_new:  # Lets the file shrink. It takes effect only as the statement that takes the first write lock.
                connection.execute("PRAGMA auto_vacuum = FULL")
            if not os.path.samestat(stat_at_open, current_stat := path.stat()):
                raise IndexFileError(f"Another program replaced {path} meanwhile. Try again.")
            if not current_stat.st_size:
                _create_schema(connection, file_format)
            _check_format(path, connection, file_format)
            yield connection
            connection.execute("COMMIT")
    except BaseException:
        if is_new:
            with suppress(OSError, IndexFileError):
                _delete_if_empty(path)
        raise


def _create_schema(connection: sqlite3.Connection, file_format: FileFormat) -> None:
    connection.execute(f"PRAGMA application_id = {file_format.application_id}")
    connection.execute(f"PRAGMA user_version = {file_format.version}")
    for statement in file_format.schema:
        connection.execute(statement)


def _delete_if_empty(path: Path) -> None:
    if has_database(path):
        return
    with _open_connection(path, "rw", LANDMARK_INDEX) as connection:
        connection.execute("PRAGMA journal_mode = OFF")  # The disk may be full.
        connection.execute("BEGIN IMMEDIATE")  # Another process may be about to write to the file.
        if not path.stat().st_size:
            path.unlink()


@contextmanager
def _open_connection(path: Path, mode: str, file_format: FileFormat) -> Iterator[sqlite3.Connection]:
    """Each transaction has its own connection, so it works on any thread and sees a file that was replaced."""
    try:
        uri = f"{path.absolute().as_uri()}?mode={mode}"
        is_write = mode == "rwc"
        timeout_seconds = LOCK_TIMEOUT_SECONDS if is_write else min([LOCK_TIMEOUT_SECONDS, *_read_timeouts_seconds])
        with closing(sqlite3.connect(uri, timeout=timeout_seconds, isolation_level=None, uri=True)) as connection:
            yield connection
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise _translate_error(path, error, file_format) from error


def _read_pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]


def _create_foreign_file_error(path: Path) -> ForeignFileError:
    return ForeignFileError(f"{path} is not a Landsight index. Check the path, or name a new file.")


def _check_format(path: Path, connection: sqlite3.Connection, expected_format: FileFormat) -> None:
    actual_format = FORMATS_BY_APPLICATION_ID.get(_read_pragma(connection, "application_id"))
    if actual_format is None:
        raise _create_foreign_file_error(path)
    if actual_format is not expected_format:
        raise IndexFileError(
            f"{path} is {actual_format.description}, and this needs {expected_format.description}. Name another file."
        )
    if (version := _read_pragma(connection, "user_version")) > expected_format.version:
        raise IndexFileError(
            f"{path} has format {version}, and this release reads up to {expected_format.version}. Upgrade Landsight."
        )


def _translate_error(path: Path, error: Exception, file_format: FileFormat) -> IndexFileError:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:  # The low byte is the primary result code.
        case sqlite3.SQLITE_NOTADB:
            return _create_foreign_file_error(path)
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return IndexFileError(f"Another program is keeping the index {path} locked. Try again when it is done.")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return IndexFileError(f"Cannot use the index {path}: {error}. Free some space, or check the disk.")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return IndexFileError(f"Cannot use the index {path}: {error}. Check the path and its permissions.")
        case _:
            return create_damage_error(path, error, file_format)
