"""The `Recognizer` for the current revision of an index file."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from landsight.enrollment.transaction import refresh_index, run_update
from landsight.errors import IndexFileError
from landsight.features.networks.precision import Precision
from landsight.index.reader import open_reader
from landsight.progress import Progress
from landsight.recognition.profiles import deserialize_profile
from landsight.recognition.recognizer import Recognizer

T = TypeVar("T")
FileSignature = tuple[int, int, int, int] | None


def get_file_signature(path: Path) -> FileSignature:
    """A value that differs whenever the file may have changed, or None if it is missing."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class RecognizerCache:
    """Thread-safe. It reloads when the file changes, and first re-encodes an index whose fingerprint is stale."""

    def __init__(self, path: Path, precision: Precision, progress: Progress) -> None:
        self._path = path
        self._select_profile = partial(deserialize_profile, precision=precision)
        self._progress = progress
        self._lock = threading.Lock()
        self._entry: tuple[FileSignature, Recognizer] | None = None

    @contextmanager
    def invalidate_after(self) -> Iterator[None]:
        """Wraps a write, because file timestamps can be too coarse for it to change the signature."""
        try:
            yield
        finally:
            self._entry = None

    def run_query(self, query: Callable[[Recognizer], T], is_empty: Callable[[], bool], default: T) -> T:
        """The result of `query`, or `default` if `is_empty()`, which is tested before each attempt."""
        while not is_empty():
            signature, recognizer = self._load_entry()
            try:
                return query(recognizer)
            except IndexFileError:
                # Local descriptors are read on demand, so a concurrent write can cause a checksum mismatch.
                if signature == get_file_signature(self._path):
                    raise
        return default

    def _load_entry(self) -> tuple[FileSignature, Recognizer]:
        with self._lock:
            while (entry := self._entry) is None or entry[0] != get_file_signature(self._path):
                with open_reader(self._path) as reader:
                    profile = self._select_profile(metadata := reader.get_metadata())
                    if metadata.fingerprint == profile.compute_fingerprint():
                        self._entry = get_file_signature(self._path), Recognizer(profile, reader)
                        continue
                run_update(self._path, self._select_profile, self._progress, refresh_index)
            return entry
