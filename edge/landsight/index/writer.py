"""Updates of a landmark index. All changes through one `IndexWriter` are committed atomically."""

from __future__ import annotations

import secrets
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from landsight.errors import LandmarkError
from landsight.files import compute_content_hash
from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME
from landsight.index import database
from landsight.index.checksums import compute_checksum, insert_with_checksum
from landsight.index.formats import OPTIONAL_SCHEMA
from landsight.index.names import (
    MAX_NAME_LENGTH,
    clean_name,
    clean_text,
    escape_surrogates,
    generate_placeholder_name,
    get_temporary_name,
    is_placeholder_name,
    join_texts,
)
from landsight.index.reader import IndexReader
from landsight.index.records import (
    NO_CHANGE_ID,
    IndexMetadata,
    LandmarkRecord,
    PhotoDescriptors,
    PhotoRecord,
    Provenance,
)

_CHANGE_ID_BIT_COUNT = 63  # SQLite's integers are signed.


class NameInUseError(LandmarkError):
    """Another landmark has the name."""


@contextmanager
def open_writer(path: Path) -> Iterator[IndexWriter]:
    """Open a write transaction. Keep it short, because it blocks readers such as a running service."""
    with database.open_write_transaction(path) as connection:
        writer = IndexWriter(path, connection)
        yield writer
        if writer.has_changed():
            writer.finalize_revision()


class IndexWriter(IndexReader):
    """Pass `change_id` for a change that was made in another index. A local change gets a new id."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        super().__init__(path, connection)
        self.commit_id = secrets.randbits(_CHANGE_ID_BIT_COUNT)
        """The change id of this transaction. The index contains it if and only if the transaction has committed."""
        self.on_photo_deletion: Callable[[PhotoRecord], None] = lambda photo: None
        """Called before the photo's rows are deleted."""
        self._initial_total_changes = connection.total_changes
        if not self.is_new():
            # A write could spread corruption, or hide it behind new checksums.
            IndexReader(path, connection).verify_records()

    def is_new(self) -> bool:
        query = "SELECT 1 FROM meta UNION ALL SELECT 1 FROM photos LIMIT 1"
        return self._connection.execute(query).fetchone() is None

    def has_changed(self) -> bool:
        return self._connection.total_changes > self._initial_total_changes

    def set_profile(self, profile_json: str, fingerprint: str) -> None:
        metadata = IndexMetadata("", "", 0, 0) if self.is_new() else self.get_metadata()
        if (metadata.profile_json, metadata.fingerprint) != (profile_json, fingerprint):
            self._set_metadata(replace(metadata, profile_json=profile_json, fingerprint=fingerprint))

    def add_landmark(self, name: str) -> str:
        """Create a landmark and return its id."""
        landmark = LandmarkRecord(
            id=uuid.uuid4().hex,
            name=self._validate_new_name(name),
            name_change_id=self._create_change_id(),
            text="",
            text_change_id=NO_CHANGE_ID,
            file_text="",
        )
        self.upsert_landmark(landmark)
        return landmark.id

    def upsert_landmark(self, landmark: LandmarkRecord) -> None:
        row = landmark.to_row()
        self._connection.execute(
            """INSERT INTO landmarks (id, name, name_mark, text, text_mark, file_text, checksum)
            VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET name = excluded.name, name_mark = excluded.name_mark, text = excluded.text,
            text_mark = excluded.text_mark, file_text = excluded.file_text, checksum = excluded.checksum""",
            (*row, compute_checksum(*row)),
        )

    def generate_unique_name(self, name: str) -> str:
        """`name` if it is unused, else a numbered variant."""
        if is_placeholder_name(name) and self.find_landmark_id(name):
            return generate_placeholder_name(landmark.name for landmark in self.list_landmark_records())
        candidate, number = name, 1
        while self.find_landmark_id(candidate):
            number += 1
            candidate = f"{name[: MAX_NAME_LENGTH - 10]} ({number})"
        return candidate

    def release_name(self, landmark_id: str) -> None:
        """Give a temporary name to a landmark that this transaction will rename or leave empty."""
        self.upsert_landmark(replace(self.get_landmark_record(landmark_id), name=get_temporary_name(landmark_id)))

    def rename_landmark(self, landmark_id: str, name: str) -> None:
        if self.find_landmark_id(name) != landmark_id:
            landmark = self.get_landmark_record(landmark_id)
            self.upsert_landmark(
                replace(landmark, name=self._validate_new_name(name), name_change_id=self._create_change_id())
            )

    def set_text(self, landmark_id: str, text: str) -> None:
        if (text := clean_text(text)) != (landmark := self.get_landmark_record(landmark_id)).text:
            self.upsert_landmark(replace(landmark, text=text, text_change_id=self._create_change_id()))

    def append_text(self, landmark_id: str, text: str) -> None:
        if text not in (existing_text := self.get_landmark_record(landmark_id).text):
            self.set_text(landmark_id, join_texts([existing_text, text]))

    def set_file_text(self, landmark_id: str, text: str) -> None:
        self.upsert_landmark(replace(self.get_landmark_record(landmark_id), file_text=text))

    def merge_landmarks(self, source_id: str, target_id: str) -> None:
        """Move the photos, the text and the aliases of `source_id` to `target_id`, and delete `source_id`."""
        source, target = self.get_landmark_record(source_id), self.get_landmark_record(target_id)
        for photo in self.list_landmark_photos(source_id):
            self.move_photo(photo, target_id)
        self.append_text(target_id, source.text)
        self.set_file_text(target_id, join_texts(sorted([source.file_text, target.file_text])))
        self._connection.execute("UPDATE aliases SET landmark = ? WHERE landmark = ?", (target_id, source_id))
        self.delete_landmark(source_id)
        self.add_alias(source_id, target_id)

    def add_alias(self, alias_id: str, landmark_id: str) -> None:
        self._connection.execute("REPLACE INTO aliases VALUES (?, ?)", (alias_id, landmark_id))

    def delete_alias(self, alias_id: str) -> None:
        self._connection.execute("DELETE FROM aliases WHERE id = ?", [alias_id])

    def delete_landmark(self, landmark_id: str) -> None:
        for photo in self.list_landmark_photos(landmark_id):
            self.on_photo_deletion(photo)
        self._connection.execute("DELETE FROM landmarks WHERE id = ?", [landmark_id])

    def delete_empty_landmarks(self) -> None:
        self._connection.execute(
            "DELETE FROM landmarks WHERE NOT EXISTS (SELECT 1 FROM photos WHERE landmark = landmarks.id)"
        )

    def add_photo(
        self,
        landmark_id: str | None,
        original_hash: str,
        provenance: Provenance,
        reference_jpeg: bytes,
        descriptors: PhotoDescriptors,
        change_id: int | None = None,
        photo_id: int | None = None,
    ) -> PhotoRecord:
        values = (
            landmark_id,
            original_hash,
            compute_content_hash(reference_jpeg),
            change_id or self._create_change_id(),
        )
        # The checksum covers the id, which SQLite assigns, so `_update_photo` completes the row.
        photo_id = self._connection.execute(
            "INSERT INTO photos VALUES (?, ?, ?, ?, ?, '', '', '', 0)", (photo_id, *values)
        ).lastrowid
        assert photo_id is not None
        photo = PhotoRecord(photo_id, *values, provenance)
        self._update_photo(photo)
        self._connection.execute("INSERT INTO copies VALUES (?, ?)", (photo_id, reference_jpeg))
        self.set_descriptors(photo, descriptors)
        return photo

    def set_provenance(self, photo_id: int, provenance: Provenance) -> None:
        self._update_photo(replace(self.get_photo(photo_id), provenance=provenance))

    def move_photo(self, photo: PhotoRecord, landmark_id: str | None, change_id: int | None = None) -> None:
        """The photo retains its id, and thus its position among the landmark's photos."""
        descriptors = self.read_descriptors(photo.id)
        moved_photo = replace(
            self.get_photo(photo.id),
            landmark_id=landmark_id,
            change_id=change_id or self.derive_change_id(photo.change_id),
        )
        self._update_photo(moved_photo)
        self.set_descriptors(moved_photo, descriptors)  # Their checksum covers `landmark_id`.

    def move_photo_to_end(self, photo: PhotoRecord) -> None:
        """Give `photo` a new id, because ids define the order."""
        jpeg, descriptors = self.read_reference_jpeg(photo.id), self.read_descriptors(photo.id)
        self._connection.execute("DELETE FROM photos WHERE id = ?", [photo.id])
        self.add_photo(photo.landmark_id, photo.original_hash, photo.provenance, jpeg, descriptors, photo.change_id)

    def set_descriptors(self, photo: PhotoRecord, descriptors: PhotoDescriptors) -> None:
        values = (descriptors.global_descriptor, compute_checksum(descriptors.local_descriptors))
        checksum = compute_checksum(photo.id, photo.landmark_id, *values)
        self._connection.execute("REPLACE INTO summaries VALUES (?, ?, ?, ?)", (photo.id, *values, checksum))
        self._connection.execute("REPLACE INTO details VALUES (?, ?)", (photo.id, descriptors.local_descriptors))

    def delete_photo(self, photo_id: int) -> None:
        self.on_photo_deletion(self.get_photo(photo_id))
        self._connection.execute("DELETE FROM photos WHERE id = ?", [photo_id])

    def add_change_ids(self, change_ids: Iterable[int], *, is_local: bool = False) -> None:
        """Record `change_ids` as seen, so that no import applies those changes again."""
        rows = ((change_id, is_local) for change_id in change_ids)
        self._connection.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?)", rows)

    def delete_change_ids(self, change_ids: Iterable[int]) -> None:
        self._connection.executemany("DELETE FROM marks WHERE mark = ?", ([change_id] for change_id in change_ids))

    def derive_change_id(self, change_id: int) -> int:
        """A new id with the source of `change_id`, so that other indexes see a restored or moved value as changed."""
        if change_id == NO_CHANGE_ID:
            return change_id
        self._create_optional_tables()
        is_local, source_change_id = self._connection.execute(
            """SELECT (SELECT made_here FROM marks WHERE mark = :change_id),
            (SELECT source_mark FROM provenance WHERE mark = :change_id)""",
            {"change_id": change_id},
        ).fetchone()
        new_change_id = self._create_change_id(is_local=bool(is_local))
        self.set_source_change_ids({new_change_id: source_change_id or change_id})
        return new_change_id

    def set_source_change_ids(self, source_change_ids: Mapping[int, int]) -> None:
        if source_change_ids:
            self._create_optional_tables()
            self._connection.executemany("REPLACE INTO provenance VALUES (?, ?)", source_change_ids.items())

    def finalize_revision(self) -> None:
        """Delete empty landmarks, record `commit_id` as the head, and update the revision and the photo count."""
        self.delete_empty_landmarks()
        self.add_change_ids([self.commit_id], is_local=True)
        self._create_optional_tables()
        self._connection.execute("DELETE FROM head")
        self._connection.execute("INSERT INTO head VALUES (?)", [self.commit_id])
        metadata = self.get_metadata()
        self._set_metadata(
            replace(metadata, revision=metadata.revision + 1, photo_count=self._get_expected_photo_count())
        )

    def _get_expected_photo_count(self) -> int:
        """The count in the metadata is stale until `finalize_revision`."""
        return self._connection.execute("SELECT count(*) FROM photos").fetchone()[0]

    def _create_optional_tables(self) -> None:
        for statement in OPTIONAL_SCHEMA:
            self._connection.execute(statement)

    def _update_photo(self, photo: PhotoRecord) -> None:
        provenance = photo.provenance
        provenance_values = [
            escape_surrogates(value)
            for value in (provenance.file_name, provenance.root_directory, provenance.landmark_name)
        ]
        checksum = compute_checksum(
            photo.id, photo.landmark_id, photo.original_hash, photo.reference_hash, photo.change_id, *provenance_values
        )
        self._connection.execute(
            """UPDATE photos SET landmark = ?, mark = ?, file_name = ?, folder = ?, taught_as = ?, checksum = ?
            WHERE id = ?""",
            (photo.landmark_id, photo.change_id, *provenance_values, checksum, photo.id),
        )

    def _create_change_id(self, *, is_local: bool = True) -> int:
        change_id = secrets.randbits(_CHANGE_ID_BIT_COUNT)
        self.add_change_ids([change_id], is_local=is_local)
        return change_id

    def _validate_new_name(self, name: str) -> str:
        """Return the stored form of `name`, which must be neither reserved nor in use."""
        if clean_name(name) == NEGATIVES_DIRECTORY_NAME:
            raise LandmarkError(
                f"The name {NEGATIVES_DIRECTORY_NAME} is reserved for negative examples. Choose another name."
            )
        if self.find_landmark_id(name):
            raise NameInUseError(f"There is a landmark '{name}' already. Choose another name.")
        return clean_name(name)

    def _set_metadata(self, metadata: IndexMetadata) -> None:
        self._connection.execute("DELETE FROM meta")
        insert_with_checksum(self._connection, "meta", *metadata.to_row())
