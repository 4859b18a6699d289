"""Row checksums: the last column of a row is the CRC-32 of the other columns, in order."""

from __future__ import annotations

import sqlite3
import zlib
from pathlib import Path

from landsight.index import database
from landsight.index.formats import LANDMARK_INDEX, FileFormat


def compute_checksum(*values: object) -> int:
    checksum = 0
    for value in values:
        checksum = zlib.crc32(value if isinstance(value, bytes) else f"{value}\0".encode(), checksum)
    return checksum


def is_intact(row: tuple) -> bool:
    return compute_checksum(*row[:-1]) == row[-1]


def strip_checksums(rows: list[tuple], path: Path, file_format: FileFormat = LANDMARK_INDEX) -> list[tuple]:
    """Return `rows` without their checksums. Raises `DamagedFileError` for `path` if a row is not intact."""
    if not all(map(is_intact, rows)):
        raise database.create_damage_error(path, "a record fails its checksum", file_format)
    return [row[:-1] for row in rows]


def insert_with_checksum(connection: sqlite3.Connection, table: str, *row: object) -> None:
    connection.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)", (*row, compute_checksum(*row)))
