"""The schemas of the landmark index, the codes-only index and the undo history.

docs/index-format.md explains every column. Row checksums depend on the order of the columns.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class FileFormat:
    description: str
    application_id: int
    version: int
    creation_command: str
    repair_hint: str
    """The next step in the error message for a damaged file."""
    schema: tuple[str, ...]


LANDMARK_INDEX = FileFormat(
    description="an index of landmarks",
    application_id=int.from_bytes(b"LSgt"),
    version=1,
    creation_command="teach",
    repair_hint=(
        "Import a backup to repair it, or save its photos with `landsight export` and teach them into a new index."
    ),
    # Large BLOBs are in separate tables, so that listing and loading do not read their pages.
    schema=(
        """CREATE TABLE meta (
        profile TEXT NOT NULL, fingerprint TEXT NOT NULL, revision INTEGER NOT NULL, photos INTEGER NOT NULL,
        checksum INTEGER NOT NULL)""",
        """CREATE TABLE landmarks (
        id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, name_mark INTEGER NOT NULL,
        text TEXT NOT NULL, text_mark INTEGER NOT NULL, file_text TEXT NOT NULL, checksum INTEGER NOT NULL)""",
        """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, landmark TEXT REFERENCES landmarks ON DELETE CASCADE,
        original_hash TEXT NOT NULL UNIQUE, copy_hash TEXT NOT NULL, mark INTEGER NOT NULL,
        file_name TEXT NOT NULL, folder TEXT NOT NULL, taught_as TEXT NOT NULL, checksum INTEGER NOT NULL)""",
        "CREATE INDEX photos_by_landmark ON photos (landmark)",
        "CREATE TABLE copies (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, jpeg BLOB NOT NULL)",
        """CREATE TABLE summaries (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, codes BLOB NOT NULL,
        detail_checksum INTEGER NOT NULL, checksum INTEGER NOT NULL)""",
        "CREATE TABLE details (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, codes BLOB NOT NULL)",
        "CREATE TABLE marks (mark INTEGER PRIMARY KEY, made_here INTEGER NOT NULL)",
        "CREATE TABLE aliases (id TEXT PRIMARY KEY, landmark TEXT NOT NULL REFERENCES landmarks ON DELETE CASCADE)",
    ),
)

# A write adds these tables to a landmark index. Readers must accept a file without them.
OPTIONAL_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS head (mark INTEGER NOT NULL)",
    "CREATE TABLE IF NOT EXISTS provenance (mark INTEGER PRIMARY KEY, source_mark INTEGER NOT NULL)",
)

UNDO_HISTORY = FileFormat(
    description="an undo history",
    application_id=int.from_bytes(b"LSun"),
    version=1,
    creation_command="forget",
    repair_hint="Delete this undo history with `landsight erase`. The landmarks are not affected.",
    schema=(
        """CREATE TABLE changes (
        mark INTEGER NOT NULL UNIQUE, reverted_mark INTEGER, is_undone INTEGER NOT NULL, time TEXT NOT NULL,
        description TEXT NOT NULL, checksum INTEGER NOT NULL)""",
        "CREATE TABLE diffs (mark INTEGER PRIMARY KEY, diff TEXT NOT NULL, checksum INTEGER NOT NULL)",
        """CREATE TABLE photos (
        mark INTEGER NOT NULL, original_hash TEXT NOT NULL, fingerprint TEXT NOT NULL, jpeg BLOB NOT NULL,
        summary BLOB NOT NULL, detail BLOB NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (mark, original_hash))""",
    ),
)

CODES_ONLY_INDEX = FileFormat(
    description="a codes-only index",
    application_id=int.from_bytes(b"LSco"),
    version=1,
    creation_command="collect",
    repair_hint="Restore a backup, or build a new one with `landsight collect`.",
    schema=(
        "CREATE TABLE hash (embedding TEXT NOT NULL, weights BLOB NOT NULL, checksum INTEGER NOT NULL)",
        "CREATE TABLE tally (pictures INTEGER NOT NULL, checksum INTEGER NOT NULL)",
        """CREATE TABLE blocks (
        id INTEGER PRIMARY KEY, pictures INTEGER NOT NULL, planes BLOB NOT NULL, checksum INTEGER NOT NULL)""",
        "CREATE TABLE paths (block INTEGER PRIMARY KEY, names BLOB NOT NULL, checksum INTEGER NOT NULL)",
    ),
)

FORMATS_BY_APPLICATION_ID = {
    file_format.application_id: file_format for file_format in (LANDMARK_INDEX, CODES_ONLY_INDEX, UNDO_HISTORY)
}
