"""Recovery of the intact records of a damaged index."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from landsight.index import database
from landsight.index.checksums import is_intact
from landsight.index.reader import IndexReader, open_reader
from landsight.index.records import NO_CHANGE_ID, IndexMetadata, LandmarkRecord, PhotoDescriptors, PhotoRecord
from landsight.index.writer import IndexWriter

_DAMAGE_ERRORS = (database.DamagedFileError, database.ForeignFileError, sqlite3.Error, UnicodeDecodeError)


def is_damaged(path: Path) -> bool:
    try:
        if database.has_database(path):
            with open_reader(path) as reader:
                reader.verify_all()
    except _DAMAGE_ERRORS:
        return True
    return False


def salvage_rows(connection: sqlite3.Connection, table: str) -> Iterator[tuple]:
    """Yield the readable rows of `table`. Each has its own query, so that a corrupt page does not end the scan."""
    row_id, failure_count = 0, 0
    while row_id < 2**32:
        try:
            query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
            row = connection.execute(query, [row_id]).fetchone()
        except (sqlite3.Error, UnicodeDecodeError):
            failure_count += 1
            row_id += 2 ** (failure_count // 64)  # The step grows exponentially within a long corrupt range.
            continue
        if row is None:
            return
        row_id, failure_count = max(row[0], row_id + 1), 0
        yield row[1:]


def salvage_landmarks(connection: sqlite3.Connection) -> list[LandmarkRecord]:
    return [LandmarkRecord.from_row(row[:-1]) for row in salvage_rows(connection, "landmarks") if is_intact(row)]


def salvage_photos(connection: sqlite3.Connection) -> dict[int, PhotoRecord]:
    """The intact photo records by their ids."""
    return {row[0]: PhotoRecord.from_row(row[:-1]) for row in salvage_rows(connection, "photos") if is_intact(row)}


def salvage_metadata(path: Path) -> IndexMetadata | None:
    with suppress(*_DAMAGE_ERRORS), database.open_read_transaction(path, allow_truncated=True) as connection:
        return IndexReader(path, connection).get_metadata()
    return None


def copy_intact_records(path: Path, writer: IndexWriter, encode: Callable[[bytes], PhotoDescriptors]) -> int:
    """Copy from the damaged index at `path` to the empty index of `writer`, and return the photo count.

    `encode` computes the descriptors of a reference JPEG whose stored ones are damaged or belong to another profile.
    """
    metadata = salvage_metadata(path)
    has_same_fingerprint = metadata is not None and metadata.fingerprint == writer.get_metadata().fingerprint
    with suppress(*_DAMAGE_ERRORS), database.open_read_transaction(path, allow_truncated=True) as connection:
        reader = IndexReader(path, connection)
        landmark_ids: set[str | None] = {None}
        for landmark in salvage_landmarks(connection):
            writer.upsert_landmark(landmark)
            landmark_ids.add(landmark.id)
        for photo in salvage_photos(connection).values():
            reference_jpeg = descriptors = None
            with suppress(*_DAMAGE_ERRORS):
                reference_jpeg = reader.read_reference_jpeg(photo.id)
                descriptors = reader.read_descriptors(photo.id) if has_same_fingerprint else None
            if reference_jpeg and photo.landmark_id in landmark_ids:
                writer.add_photo(
                    photo.landmark_id,
                    photo.original_hash,
                    photo.provenance,
                    reference_jpeg,
                    descriptors or encode(reference_jpeg),
                    photo.change_id,
                    photo.id,
                )
        # A value whose change id is lost counts as local, so no import deletes it.
        change_ids = reader.get_change_ids()
        writer.add_change_ids((change_id for change_id, is_local in change_ids.items() if is_local), is_local=True)
        writer.add_change_ids(change_id for change_id in change_ids if change_id != NO_CHANGE_ID)
        writer.set_source_change_ids(reader.get_source_change_ids())
        for alias_id, landmark_id in reader.get_aliases().items():
            if landmark_id in landmark_ids:
                writer.add_alias(alias_id, landmark_id)
    return len(writer.list_photos())
