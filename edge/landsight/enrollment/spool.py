"""A temporary file for encoded photos, so that encoding precedes the write lock and memory use stays constant."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from landsight.errors import IndexFileError
from landsight.index.records import PhotoDescriptors


@dataclass(frozen=True)
class EncodedPhoto:
    descriptors: PhotoDescriptors
    reference_jpeg: bytes = b""
    """Empty if the JPEG is stored in an index already."""


@dataclass(frozen=True)
class SpoolHandle:
    offset: int
    sizes: tuple[int, ...]


class Spool:
    """Not thread-safe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, photo: EncodedPhoto) -> SpoolHandle:
        blobs = photo.descriptors.global_descriptor, photo.descriptors.local_descriptors, photo.reference_jpeg
        handle = SpoolHandle(self._file.seek(0, os.SEEK_END), tuple(map(len, blobs)))
        self._file.writelines(blobs)
        return handle

    def get(self, handle: SpoolHandle) -> EncodedPhoto:
        self._file.seek(handle.offset)
        global_descriptor, local_descriptors, reference_jpeg = map(self._file.read, handle.sizes)
        return EncodedPhoto(PhotoDescriptors(global_descriptor, local_descriptors), reference_jpeg)


@contextmanager
def open_spool(index_path: Path) -> Iterator[Spool]:
    """The file is created beside `index_path`, because the temporary directory of a Pi may be a tmpfs."""
    try:
        index_path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=index_path.parent) as file:
            yield Spool(file)
    except OSError as error:
        raise IndexFileError(
            f"Cannot write beside the index {index_path}: {error.strerror}. Check the permissions and the free space."
        ) from error
