"""Export of an index as one directory of photos per landmark. A damaged index is exported as far as it is intact."""

from __future__ import annotations

import re
import shutil
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from landsight.errors import IndexFileError, LandsightError, PictureError
from landsight.files import compute_content_hash
from landsight.frames.directories import SYSTEM_DIRECTORY_NAMES
from landsight.frames.landmark_directories import LANDMARK_NAME_FILE, NEGATIVES_DIRECTORY_NAME
from landsight.frames.pictures import read_frame
from landsight.index import database
from landsight.index.backup import get_temporary_path
from landsight.index.reader import IndexReader
from landsight.index.records import LandmarkRecord, PhotoRecord
from landsight.index.salvage import salvage_landmarks, salvage_photos, salvage_rows

# File names must be valid on Linux, macOS and Windows, because exports are moved on removable drives.
_UNSAFE_CHARACTER_PATTERN = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICE_NAME_PATTERN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MAX_NAME_BYTE_COUNT = 200
_ORPHAN_DIRECTORY_NAME = "name lost"


@dataclass(frozen=True)
class ExportResult:
    photos: int
    """The number of exported photos."""
    damaged: bool
    """Whether photos, names or texts were lost."""


def export_index(index_path: Path, output_directory: Path) -> ExportResult:
    """Write a directory whose enrollment yields the same landmarks. `output_directory` must be missing or empty."""
    with (
        database.open_read_transaction(index_path, allow_truncated=True) as connection,
        _stage_directory(output_directory) as temporary_directory,
    ):
        photos_by_id = salvage_photos(connection)
        layout = _DirectoryLayout(temporary_directory, salvage_landmarks(connection))
        exported_count = 0
        for photo_id, jpeg, *_ in salvage_rows(connection, "copies"):
            if _is_valid_jpeg(jpeg, photo := photos_by_id.get(photo_id)):
                layout.allocate_photo_path(photo).write_bytes(jpeg)
                exported_count += 1
        is_damaged = True
        with suppress(IndexFileError, sqlite3.Error):
            reader = IndexReader(index_path, connection)
            is_damaged = layout.has_orphans or exported_count != reader.get_metadata().photo_count
        if is_damaged and not exported_count:
            raise IndexFileError(
                f"No photo in {index_path} can be read. Restore a backup, or teach the originals again."
            )
    return ExportResult(exported_count, is_damaged)


@contextmanager
def _stage_directory(output_directory: Path) -> Iterator[Path]:
    """Yield a hidden directory whose content moves to `output_directory` only if the block succeeds."""
    # An existing directory may be the mount point of a removable drive, which cannot be replaced.
    temporary_directory = get_temporary_path(
        output_directory / "export" if output_directory.exists() else output_directory
    )
    if output_directory.exists() and any(path != temporary_directory for path in output_directory.iterdir()):
        raise LandsightError(f"The directory {output_directory} is not empty. Name a new directory to export to.")
    shutil.rmtree(temporary_directory, ignore_errors=True)
    temporary_directory.mkdir(parents=True)
    try:
        yield temporary_directory
        if temporary_directory.parent == output_directory:
            for path in list(temporary_directory.iterdir()):
                path.rename(output_directory / path.name)
        else:
            temporary_directory.rename(output_directory)
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def _is_valid_jpeg(jpeg: object, photo: PhotoRecord | None) -> bool:
    if not isinstance(jpeg, bytes):
        return False
    if photo:
        return compute_content_hash(jpeg) == photo.reference_hash
    try:  # The hash was lost with the record, so decoding is the only check.
        read_frame(jpeg)
    except PictureError:
        return False
    return True


class _DirectoryLayout:
    """Creates the landmarks' subdirectories in `root_directory`, and allocates a unique path to each photo."""

    def __init__(self, root_directory: Path, landmarks: list[LandmarkRecord]) -> None:
        self.has_orphans = False
        """Whether the record of a photo, or that of its landmark, was lost."""
        self._root_directory = root_directory
        reserved_names = {name.casefold() for name in (NEGATIVES_DIRECTORY_NAME, *SYSTEM_DIRECTORY_NAMES)}
        self._used_names_by_directory = {root_directory: reserved_names}
        self._directories_by_landmark_id: dict[str | None, Path] = {None: root_directory / NEGATIVES_DIRECTORY_NAME}
        for landmark in landmarks:
            directory = self._allocate_path(root_directory, landmark.name)
            self._directories_by_landmark_id[landmark.id] = directory
            directory.mkdir()
            if directory.name != landmark.name:
                (directory / LANDMARK_NAME_FILE).write_text(landmark.name, "utf-8")
            if landmark.text:
                (directory / "about.txt").write_text(landmark.text + "\n", "utf-8")

    def allocate_photo_path(self, photo: PhotoRecord | None) -> Path:
        """Photos that may belong to different landmarks are never put in one directory."""
        directory = self._directories_by_landmark_id.get(photo.landmark_id) if photo else None
        if directory is None:
            self.has_orphans = True
            directory = self._allocate_path(self._root_directory, _ORPHAN_DIRECTORY_NAME)
            if photo:
                self._directories_by_landmark_id[photo.landmark_id] = directory
        directory.mkdir(exist_ok=True)
        stem = (Path(photo.provenance.file_name).stem or f"photo {photo.id}") if photo else "photo"
        return Path(f"{self._allocate_path(directory, stem)}.jpg")

    def _allocate_path(self, directory: Path, name: str) -> Path:
        """A path in `directory` with a portable form of `name` that is unique regardless of letter case."""
        used_names = self._used_names_by_directory.setdefault(directory, set())
        truncated_name = unicodedata.normalize("NFC", name).encode()[:_MAX_NAME_BYTE_COUNT].decode(errors="ignore")
        safe_name = _UNSAFE_CHARACTER_PATTERN.sub("_", truncated_name)
        candidate = stem = f"_{safe_name}" if _WINDOWS_DEVICE_NAME_PATTERN.fullmatch(safe_name) else safe_name
        number = 1
        while candidate.casefold() in used_names:
            number += 1
            candidate = f"{stem} ({number})"
        used_names.add(candidate.casefold())
        return directory / candidate
