"""`Index`, the public Python API."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TypeVar

from landsight import paths
from landsight.api.recognizer_cache import FileSignature, RecognizerCache, get_file_signature
from landsight.calibration.validation import ValidationReport, validate_index
from landsight.enrollment import importing, targets
from landsight.enrollment.directory import ConfirmRemovals, enroll_directory
from landsight.enrollment.directory_scan import scan_directory
from landsight.enrollment.images import create_enrollment_items, enroll_images, iterate_images
from landsight.enrollment.results import Taught
from landsight.enrollment.transaction import IndexUpdate, SelectProfile, refresh_index, run_update
from landsight.errors import LandsightError, PictureError
from landsight.features.networks.precision import Precision
from landsight.frames.image import Image
from landsight.frames.pictures import ImageInput, read_frame
from landsight.index import database, editing, history, leftovers, salvage
from landsight.index.backup import back_up_index
from landsight.index.export import ExportResult, export_index
from landsight.index.history import Change
from landsight.index.merge import ImportResult
from landsight.index.names import clean_name, clean_text
from landsight.index.reader import IndexReader, open_reader
from landsight.index.records import IndexMetadata, Landmark, PhotoRecord
from landsight.index.reverting import RevertResult
from landsight.index.undo import revert_change
from landsight.index.writer import IndexWriter, open_writer
from landsight.parallel import map_images
from landsight.progress import Progress, ignore_progress
from landsight.recognition.profiles import (
    Profile,
    deserialize_profile,
    get_profile,
    install_custom_model,
    is_model_path,
)
from landsight.recognition.recognizer import Recognizer, StageDurations
from landsight.recognition.results import EMPTY_ANSWER, Answer, Match
from landsight.recognition.visualization import draw_explanation

T = TypeVar("T")
FilePath = str | os.PathLike[str]
ImageInputs = ImageInput | Iterable[ImageInput]


class Index:
    """The landmarks in one file. It is thread-safe, and detects changes by other processes.

    With `create`, a missing file is an empty index, which the first enrollment writes.
    `profile` takes effect on enrollment, which re-encodes the stored photos if the index has another profile.
    With `allow_damaged`, a damaged file raises on use instead of here, so that `import_from` can repair it.
    A `Landmark` passed as a name selects the landmark by its id.
    """

    def __init__(
        self,
        path: FilePath | None = None,
        *,
        create: bool = False,
        profile: str | None = None,
        precision: Precision = "int8",
        progress: Progress = ignore_progress,
        allow_damaged: bool = False,
    ) -> None:
        self.path = Path(path or paths.resolve_index_path()).expanduser()
        self._create = create
        self._precision = precision
        self._progress = progress
        self._requested_profile = _resolve_profile(profile, precision) if profile else None
        self._recognizer_cache = RecognizerCache(self.path, precision, progress)
        with suppress(database.DamagedFileError) if allow_damaged else nullcontext():
            self._read_metadata()

    def teach(self, name: str | Landmark, pictures: ImageInputs) -> Taught:
        """Add one or more images to a landmark, which is created if `name` is new."""
        name = name if isinstance(name, Landmark) else clean_name(name)
        return self._enroll_images(pictures, partial(targets.find_or_create_landmark, name=name))

    def teach_unnamed(self, pictures: ImageInputs) -> Taught:
        """Create a landmark with the next unused name of the form `Landmark 1`."""
        return self._enroll_images(pictures, targets.create_placeholder_landmark)

    def ignore(self, pictures: ImageInputs) -> Taught:
        """Add negative examples: scenes that must stay unknown, such as the wall that a fixed camera faces."""
        return self._enroll_images(pictures, lambda writer, result: None)

    def teach_folder(self, folder: FilePath, *, sync: bool | ConfirmRemovals = False) -> Taught:
        """Enroll one landmark per subdirectory or top-level image. `sync` also deletes photos whose file is missing.

        If `sync` is a function, it is called with the removals first, and may raise to abort.
        """
        confirm_removals = sync if callable(sync) else (lambda removals: None) if sync else None
        scan = scan_directory(Path(folder).expanduser())
        return self._update_index(lambda update: enroll_directory(update, scan, confirm_removals))

    def refresh(self) -> None:
        """Re-encode and calibrate for `profile` where necessary, and create the file if it is missing."""
        self._update_index(refresh_index)

    def recognize(
        self, picture: ImageInput, min_confidence: float | None = None, *, timer: StageDurations | None = None
    ) -> Answer:
        """Recognise a file, a file's content or a BGR array. `min_confidence` overrides the profile's threshold.

        The duration of each stage is added to `timer`, in seconds.
        """
        _check_min_confidence(min_confidence)
        start_time = time.perf_counter()
        frame = read_frame(picture)
        if timer is not None:
            timer["decode"] = timer.get("decode", 0) + time.perf_counter() - start_time
        return self._query_recognizer(
            lambda recognizer: recognizer.recognize(frame, min_confidence, timer=timer), EMPTY_ANSWER
        )

    def recognize_many(
        self, pictures: ImageInputs, min_confidence: float | None = None
    ) -> Iterator[Answer | PictureError]:
        """`recognize` in parallel, with results in input order. An unreadable image yields its error."""
        _check_min_confidence(min_confidence)
        recognize_image = partial(self.recognize, min_confidence=min_confidence)
        return (result for _, result in map_images(recognize_image, iterate_images(pictures)))

    def search(self, picture: ImageInput, count: int = 10) -> list[Match]:
        """The `count` most similar stored photos, in descending order."""
        frame = read_frame(picture)
        return self._query_recognizer(lambda recognizer: recognizer.search(frame, count), [])

    def explain(self, picture: ImageInput, answer: Answer | None = None) -> Image:
        """Draw the image beside the best candidate's photo, with the inlier keypoint matches."""
        frame = read_frame(picture)
        answer = answer or self.recognize(frame)
        return draw_explanation(frame, self.photo(answer.candidates[0].photo_id) if answer.candidates else None, answer)

    def find_conflicts(
        self, name: str | Landmark | None, picture: ImageInput, min_confidence: float | None = None
    ) -> list[PhotoRecord]:
        """The stored photos that contradict enrolling `picture` as `name`, which is None for a negative example."""
        _check_min_confidence(min_confidence)
        frame = read_frame(picture)
        landmark_id = None
        if name is not None:
            landmark_id = self._query_file(partial(targets.find_landmark, name=name), None) or "new"
        photo_ids: list[int] = self._query_recognizer(
            lambda recognizer: recognizer.find_conflicting_photos(frame, landmark_id, min_confidence), []
        )
        return [photo for photo in self.photos() if photo.id in photo_ids] if photo_ids else []

    def check(self) -> ValidationReport:
        """Run leave-one-out validation on the stored photos."""
        return self._query_recognizer(lambda recognizer: validate_index(recognizer, self._progress), ValidationReport())

    def landmarks(self) -> list[Landmark]:
        return self._query_file(IndexReader.list_landmarks, [])

    def find_by_id(self, landmark_id: str) -> Landmark | None:
        """The landmark with this id, or the one that it was merged into."""
        resolved_id = self._query_file(lambda reader: reader.resolve_landmark_id(landmark_id), None)
        return next((landmark for landmark in self.landmarks() if landmark.id == resolved_id), None)

    def photos(self) -> list[PhotoRecord]:
        return self._query_file(IndexReader.list_photos, [])

    def photo(self, photo_id: int) -> bytes:
        """The photo's reference JPEG."""
        with open_reader(self.path) as reader:
            return reader.read_reference_jpeg(photo_id)

    def rename(self, name: str | Landmark, new_name: str) -> Change | None:
        """Like every edit, this returns its record in the undo history, or None if it overwrote nothing."""
        return self.edit(name, new_name=clean_name(new_name))

    def set_text(self, name: str | Landmark, text: str) -> Change | None:
        return self.edit(name, text=clean_text(text))

    def edit(
        self,
        name: str | Landmark,
        *,
        new_name: str | None = None,
        text: str | None = None,
        expected_name: str | None = None,
        expected_text: str | None = None,
    ) -> Change | None:
        """Change the name and the text in one transaction. It raises if an expected value is not the stored one."""
        with self._open_writer() as writer:
            landmark_id = writer.require_landmark_id(name)
            editing.check_unchanged(writer.get_landmark_record(landmark_id), expected_name, expected_text)
            return editing.edit_landmark(writer, landmark_id, new_name, text)

    def merge_landmarks(self, name: str | Landmark, target: str | Landmark) -> Change | None:
        """Move the photos and the text of `name` into `target`."""
        with self._open_writer() as writer:
            return editing.merge_landmarks(writer, writer.require_landmark_id(name), writer.require_landmark_id(target))

    def forget(self, *names: str | Landmark) -> Change | None:
        with self._open_writer() as writer:
            return editing.delete_landmarks(writer, list(map(writer.require_landmark_id, names)))

    def forget_photos(self, *photo_ids: int) -> Change | None:
        """Deleting a landmark's last photo deletes the landmark."""
        with self._open_writer() as writer:
            return editing.delete_photos(writer, photo_ids)

    def list_changes(self) -> list[Change]:
        """The changes that can be undone or redone, newest first."""
        return self._query_file(history.list_changes, [])

    def undo(self, change_id: str | None = None) -> RevertResult:
        """Revert the change with `change_id`, or else the latest that deleted or overwrote something."""
        return self._revert_change(change_id, redo=False)

    def redo(self, change_id: str | None = None) -> RevertResult:
        """Revert the undo with `change_id`, or else the latest."""
        return self._revert_change(change_id, redo=True)

    def erase(self) -> list[Path]:
        """Delete the undo history and every other copy of deleted photos beside the index, and return those files."""
        return leftovers.erase_leftovers(self.path)

    def export(self, folder: FilePath) -> ExportResult:
        return export_index(self.path, Path(folder))

    def import_from(self, *paths: FilePath, restore: bool = False, description: str | None = None) -> ImportResult:
        """Merge other indexes into this one. A damaged index is rebuilt from them and its own intact records.

        Locally enrolled photos are retained. Locally deleted photos are imported only with `restore`.
        `description` replaces the file names in the undo history.
        """
        source_paths = [Path(path).expanduser() for path in paths]
        database.check_import_sources(self.path, source_paths)
        with open_reader(source_paths[0]) as reader:
            source_metadata = reader.get_metadata()

        def select_profile(metadata: IndexMetadata | None) -> Profile:
            return self._select_profile(metadata or source_metadata)

        if salvage.is_damaged(self.path):
            profile = select_profile(salvage.salvage_metadata(self.path))
            with self._recognizer_cache.invalidate_after():
                return importing.repair_index(self.path, profile, source_paths, self._progress)
        description = description or f"Imported {', '.join(path.name for path in source_paths)}"
        return self._run_update(
            select_profile, lambda update: importing.import_indexes(update, source_paths, restore, description)
        )

    def backup(self, path: FilePath) -> None:
        """Write a verified copy, even while other processes use the index. A file at `path` is replaced."""
        back_up_index(self.path, Path(path).expanduser())

    @property
    def profile(self) -> Profile:
        """The requested profile, else the stored one, else the default."""
        return self._select_profile(self._read_metadata())

    @property
    def revision(self) -> int:
        """Increases with every change."""
        return metadata.revision if (metadata := self._read_metadata()) else 0

    def get_file_signature(self) -> FileSignature:
        """A value that differs whenever the file may have changed. It costs one `stat` call."""
        return get_file_signature(self.path)

    def require_file(self) -> None:
        """Make a missing or empty file an `IndexFileError`, even with `create`."""
        self._create = False

    def _select_profile(self, metadata: IndexMetadata | None) -> Profile:
        stored, requested = deserialize_profile(metadata, self._precision), self._requested_profile
        return stored if requested is None or requested == replace(stored, calibrated_decision=None) else requested

    def _enroll_images(self, images: ImageInputs, select_landmark: targets.SelectLandmark) -> Taught:
        items = create_enrollment_items(images)
        return self._update_index(lambda update: enroll_images(update, items, select_landmark))

    def _update_index(self, operation: Callable[[IndexUpdate], T]) -> T:
        self._read_metadata()  # Without `create`, a missing file is an error.
        return self._run_update(self._select_profile, operation)

    def _run_update(self, select_profile: SelectProfile, operation: Callable[[IndexUpdate], T]) -> T:
        with self._recognizer_cache.invalidate_after():
            return run_update(self.path, select_profile, self._progress, operation)

    def _revert_change(self, change_id: str | None, redo: bool) -> RevertResult:
        with self._open_writer() as writer:
            profile = deserialize_profile(writer.get_metadata(), self._precision)
            return revert_change(writer, change_id, redo, profile.encode_photo)

    @contextmanager
    def _open_writer(self) -> Iterator[IndexWriter]:
        with open_reader(self.path):  # Raises if the file is missing, whereas a writer would create it.
            pass
        with self._recognizer_cache.invalidate_after(), open_writer(self.path) as writer:
            leftovers.delete_partial_copies(self.path)
            yield writer

    def _is_empty(self) -> bool:
        return self._create and not database.has_database(self.path)

    def _read_metadata(self) -> IndexMetadata | None:
        return self._query_file(IndexReader.get_metadata, None)

    def _query_file(self, query: Callable[[IndexReader], T], default: T) -> T:
        if self._is_empty():
            return default
        with open_reader(self.path) as reader:
            return query(reader)

    def _query_recognizer(self, query: Callable[[Recognizer], T], default: T) -> T:
        return self._recognizer_cache.run_query(query, self._is_empty, default)


def _resolve_profile(name: str, precision: Precision) -> Profile:
    return install_custom_model(Path(name), precision) if is_model_path(name) else get_profile(name, precision)


def _check_min_confidence(value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise LandsightError(f"min_confidence is {value!r}, but must be from 0 to 1. For 80%, pass 0.8.")
