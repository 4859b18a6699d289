"""A persistent cache of descriptors: one SQLite file of NumPy arrays, without pickles."""

from __future__ import annotations

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np

from landsight import paths
from landsight.errors import LandsightError
from landsight.evaluation.feature_method import DatasetImage, Descriptor, FeatureMethod
from landsight.features.keypoints import Keypoints

_FORMAT_VERSION = 1
_BUSY_TIMEOUT_SECONDS = 60


class DescriptorCache:
    """The key covers the image's content and everything else that determines the descriptor, so no hit is stale."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._release = f"{version('landsight')} {cv2.__version__}"
        connection.executescript(
            """PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS descriptions (
                release TEXT, recipe TEXT, photo TEXT, arrays BLOB, PRIMARY KEY (release, recipe, photo)
            )"""
        )

    def get_descriptor(self, method: FeatureMethod, image: DatasetImage) -> Descriptor | None:
        """None if the row is missing or cannot be parsed."""
        query = "SELECT arrays FROM descriptions WHERE release = ? AND recipe = ? AND photo = ?"
        if not (row := self._connection.execute(query, self._build_key(method, image)).fetchone()):
            return None
        try:
            if method.feature.is_local:
                return Keypoints.from_bytes(row[0])
            return np.load(io.BytesIO(row[0]), allow_pickle=False)
        except (ValueError, EOFError):
            return None

    def put_descriptor(self, method: FeatureMethod, image: DatasetImage, descriptor: Descriptor) -> None:
        row = *self._build_key(method, image), _serialize_descriptor(descriptor)
        self._connection.execute("REPLACE INTO descriptions VALUES (?, ?, ?, ?)", row)

    def _build_key(self, method: FeatureMethod, image: DatasetImage) -> tuple[str, str, str]:
        """The values of the columns `release`, `recipe` and `photo`."""
        return self._release, f"{method} {method.fingerprint}", image.content_hash


def get_cache_path() -> Path:
    return paths.get_cache_directory() / f"descriptions-{_FORMAT_VERSION}.sqlite"


@contextmanager
def open_cache() -> Iterator[DescriptorCache]:
    path = get_cache_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)) as connection:
            yield DescriptorCache(connection)
    except sqlite3.Error as error:
        raise LandsightError(f"Cannot use the cache {path}: {error}. Delete it, or add --no-cache.") from error


def _serialize_descriptor(descriptor: Descriptor) -> bytes:
    if isinstance(descriptor, Keypoints):
        return descriptor.to_bytes()
    stream = io.BytesIO()
    np.save(stream, descriptor, allow_pickle=False)
    return stream.getvalue()
