"""Queries on a landmark index. Rows are verified against their checksums, so corrupt data never yields a label."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from landsight.errors import LandmarkError
from landsight.files import compute_content_hash
from landsight.index import database
from landsight.index.checksums import compute_checksum, strip_checksums
from landsight.index.names import clean_name
from landsight.index.records import (
    NO_CHANGE_ID,
    GlobalDescriptorRecord,
    IndexMetadata,
    Landmark,
    LandmarkRecord,
    PhotoDescriptors,
    PhotoRecord,
)
from landsight.progress import Progress, ignore_progress

_GLOBAL_DESCRIPTORS_QUERY = (
    "SELECT id, landmark, codes, detail_checksum, summaries.checksum FROM photos JOIN summaries ON photo = id"
)


@contextmanager
def open_reader(path: Path) -> Iterator[IndexReader]:
    with database.open_read_transaction(path) as connection:
        yield IndexReader(path, connection)


class IndexReader:
    """Reads the index at `path` within the transaction of `connection`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection

    def get_metadata(self) -> IndexMetadata:
        return IndexMetadata.from_row(self._fetch_row("SELECT * FROM meta"))

    def list_landmarks(self) -> list[Landmark]:
        """The landmarks with their photo counts, sorted by name."""
        photo_counts = dict(self._connection.execute("SELECT landmark, count(*) FROM photos GROUP BY landmark"))
        landmarks = [
            Landmark(record.id, record.name, record.text, photo_counts.get(record.id, 0))
            for record in self.list_landmark_records()
        ]
        self._check_photo_count(photo_counts.get(None, 0) + sum(landmark.photos for landmark in landmarks))
        return sorted(landmarks, key=lambda landmark: (landmark.name.casefold(), landmark.name))

    def list_landmark_records(self) -> list[LandmarkRecord]:
        return list(map(LandmarkRecord.from_row, self._fetch_rows("SELECT * FROM landmarks")))

    def get_landmark_record(self, landmark_id: str) -> LandmarkRecord:
        return LandmarkRecord.from_row(self._fetch_row("SELECT * FROM landmarks WHERE id = ?", landmark_id))

    def find_landmark_id(self, name: str) -> str | None:
        rows = self._fetch_rows("SELECT * FROM landmarks WHERE name = ?", clean_name(name))
        return rows[0][0] if rows else None

    def resolve_landmark_id(self, landmark_id: str) -> str | None:
        """`landmark_id` if it exists, else the id of the landmark that it was merged into."""
        exists = self._connection.execute("SELECT 1 FROM landmarks WHERE id = ?", [landmark_id]).fetchone()
        return landmark_id if exists else self.get_aliases().get(landmark_id)

    def require_landmark_id(self, landmark: str | Landmark) -> str:
        """Look up a name, or a `Landmark` by its id regardless of its current name. Raises `LandmarkError`."""
        if isinstance(landmark, Landmark):
            if self.resolve_landmark_id(landmark.id) == landmark.id:
                return landmark.id
            raise LandmarkError(f"The landmark '{landmark.name}' was deleted or merged. List the landmarks again.")
        if landmark_id := self.find_landmark_id(landmark):
            return landmark_id
        import difflib

        similar_names = difflib.get_close_matches(landmark, [other.name for other in self.list_landmarks()], 1)
        hint = f"Did you mean '{similar_names[0]}'?" if similar_names else "`landsight list` shows the names."
        raise LandmarkError(f"There is no landmark '{landmark}'. {hint}")

    def get_aliases(self) -> dict[str, str]:
        """Landmark ids by their aliases: the ids that they have in imported indexes, or had before a merge."""
        return dict(
            self._connection.execute(
                "SELECT aliases.id, landmark FROM aliases JOIN landmarks ON landmark = landmarks.id"
            )
        )

    def get_change_ids(self) -> dict[int, bool]:
        """Map every change id that this index has seen to whether the change was made in this index."""
        return {NO_CHANGE_ID: False} | dict(self._connection.execute("SELECT mark, made_here != 0 FROM marks"))

    def get_head_commit_id(self) -> int | None:
        """The change id of the latest commit. Every later revision of this file has it as a local change."""
        return next((commit_id for (commit_id,) in self._fetch_optional_table("head")), None)

    def get_source_change_ids(self) -> dict[int, int]:
        """Map the change id of each imported value to a change id that was made in the file that supplied it."""
        return dict(self._fetch_optional_table("provenance"))

    def list_photos(self) -> list[PhotoRecord]:
        rows = self._fetch_rows("SELECT * FROM photos")
        self._check_photo_count(len(rows))
        return list(map(PhotoRecord.from_row, rows))

    def list_landmark_photos(self, landmark_id: str) -> list[PhotoRecord]:
        rows = self._fetch_rows("SELECT * FROM photos WHERE landmark = ? ORDER BY id", landmark_id)
        return list(map(PhotoRecord.from_row, rows))

    def has_photo(self, photo_id: int) -> bool:
        return self._connection.execute("SELECT 1 FROM photos WHERE id = ?", [photo_id]).fetchone() is not None

    def get_photo(self, photo_id: int) -> PhotoRecord:
        if not self.has_photo(photo_id):
            raise _create_missing_photo_error(photo_id)
        return PhotoRecord.from_row(self._fetch_row("SELECT * FROM photos WHERE id = ?", photo_id))

    def read_reference_jpeg(self, photo_id: int) -> bytes:
        row = self._connection.execute(
            "SELECT copy_hash, jpeg FROM photos LEFT JOIN copies ON photo = id WHERE id = ?", [photo_id]
        ).fetchone()
        if row is None:
            raise _create_missing_photo_error(photo_id)
        expected_hash, jpeg = row
        if not isinstance(jpeg, bytes) or compute_content_hash(jpeg) != expected_hash:
            raise database.create_damage_error(self.path, f"photo {photo_id} fails its checksum")
        return jpeg

    def list_global_descriptors(self) -> list[GlobalDescriptorRecord]:
        rows = self._fetch_rows(f"{_GLOBAL_DESCRIPTORS_QUERY} ORDER BY id")
        self._check_photo_count(len(rows))
        return [GlobalDescriptorRecord(*row) for row in rows]

    def read_local_descriptors(self, photo_id: int, expected_checksum: int) -> bytes:
        row = self._connection.execute("SELECT codes FROM details WHERE photo = ?", [photo_id]).fetchone()
        if row is None or compute_checksum(row[0]) != expected_checksum:
            raise database.create_damage_error(self.path, f"the descriptors of photo {photo_id} fail their checksum")
        return row[0]

    def read_descriptors(self, photo_id: int) -> PhotoDescriptors:
        record = GlobalDescriptorRecord(*self._fetch_row(f"{_GLOBAL_DESCRIPTORS_QUERY} WHERE id = ?", photo_id))
        return PhotoDescriptors(record.global_descriptor, self.read_local_descriptors(photo_id, record.local_checksum))

    def verify_records(self) -> None:
        """Verify everything except the reference JPEGs and the descriptors."""
        for table in ("landmarks", "photos", "marks"):
            if self._connection.execute(f"PRAGMA integrity_check({table})").fetchone()[0] != "ok":
                raise database.create_damage_error(self.path, f"its table '{table}' fails the integrity check")
        self.list_landmarks()
        self.list_photos()

    def verify_all(self, progress: Progress = ignore_progress) -> None:
        self.verify_records()
        records = self.list_global_descriptors()
        for record in progress(records, len(records), f"Checking {self.path.name}"):
            self.read_reference_jpeg(record.photo_id)
            self.read_local_descriptors(record.photo_id, record.local_checksum)

    def _get_expected_photo_count(self) -> int:
        return self.get_metadata().photo_count

    def _check_photo_count(self, photo_count: int) -> None:
        if photo_count != self._get_expected_photo_count():
            raise database.create_damage_error(self.path, "records are missing")

    def _fetch_optional_table(self, table: str) -> list[tuple]:
        exists = self._connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone()
        return self._connection.execute(f"SELECT * FROM {table}").fetchall() if exists else []

    def _fetch_row(self, query: str, *parameters: object) -> tuple:
        if not (rows := self._fetch_rows(query, *parameters)):
            raise database.create_damage_error(self.path, "a record is missing")
        return rows[0]

    def _fetch_rows(self, query: str, *parameters: object) -> list[tuple]:
        """The rows of `query`, verified and without their checksum column."""
        return strip_checksums(self._connection.execute(query, parameters).fetchall(), self.path)


def _create_missing_photo_error(photo_id: int) -> LandmarkError:
    return LandmarkError(f"There is no photo {photo_id}. It may have been deleted already.")
