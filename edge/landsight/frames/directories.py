"""Recursive search for image files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from landsight.errors import LandsightError, PictureError

# Created by zip on macOS, by Synology drives and by Windows. They can contain thumbnails or deleted images.
SYSTEM_DIRECTORY_NAMES = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})

_IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".heic", ".heif", ".hif", ".avif", ".avifs", ".jp2", ".j2k", ".jpf", ".jpx"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".psd", ".qoi", ".tga"}
)

ErrorCallback = Callable[[Path, LandsightError], None]
"""Receives each subdirectory that cannot be read. The search continues unless the callback raises."""
UnusedPathCallback = Callable[[Path], None]
"""Receives each unused file, broken link and empty directory."""

# Unlike the predicates of Path, those of os.path do not raise PermissionError.
is_directory = os.path.isdir
is_file = os.path.isfile


def raise_error(path: Path, error: LandsightError) -> None:
    """The default `ErrorCallback`."""
    raise error


def ignore_path(path: Path) -> None:
    """The default `UnusedPathCallback`."""


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in _IMAGE_SUFFIXES and not is_directory(path)


def is_broken_link(path: Path) -> bool:
    return os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114


def list_entries(directory: Path) -> list[Path]:
    """The entries of `directory` in natural order (`2.jpg` before `10.jpg`), without hidden and system ones."""
    return [directory / name for name in _list_names(directory)]


def find_images(
    directory: Path, on_error: ErrorCallback = raise_error, on_unused: UnusedPathCallback = ignore_path
) -> Iterator[Path]:
    """Every image file under `directory`, at any depth. Links are followed, except to ancestors and in cycles."""
    return walk_images(directory, resolve_with_ancestors(directory), on_error, on_unused)


def expand_directories(paths: Iterable[str], on_unused: UnusedPathCallback = ignore_path) -> list[str]:
    """`paths`, with each directory replaced by the image files under it."""
    expanded_paths = []
    for path in paths:
        image_paths = list(map(str, find_images(Path(path), on_unused=on_unused))) if Path(path).is_dir() else [path]
        if not image_paths:
            raise PictureError(f"There are no photos in {path}. Check the path.")
        expanded_paths += image_paths
    return expanded_paths


def resolve_with_ancestors(directory: Path) -> set[str]:
    """The real paths of `directory` and of all its ancestors."""
    real_path = Path(os.path.realpath(directory))
    return {str(path) for path in (real_path, *real_path.parents)}


def walk_images(
    root: Path, excluded_paths: set[str], on_error: ErrorCallback, on_unused: UnusedPathCallback
) -> Iterator[Path]:
    """Yield the image files under `root`, depth first, skipping directories whose real path is in `excluded_paths`."""
    visited_paths = {os.path.realpath(root)}

    def iterate_entries(directory: Path) -> Iterator[Path]:
        if not (names := _list_names(directory)):
            on_unused(directory)
        return map(directory.joinpath, names)

    stack = [iterate_entries(root)]
    while stack:
        if (entry := next(stack[-1], None)) is None:
            stack.pop()
        elif is_image_file(entry):
            yield entry
        elif not is_directory(entry):
            on_unused(entry)
        elif (real_path := os.path.realpath(entry)) not in visited_paths and real_path not in excluded_paths:
            visited_paths.add(real_path)
            try:
                stack.append(iterate_entries(entry))
            except PictureError as error:
                on_error(entry, error)


def _list_names(directory: Path) -> list[str]:
    try:
        names = os.listdir(directory)  # noqa: PTH208 (a million names take a fraction of the memory of as many paths)
    except OSError as error:
        raise PictureError(f"Cannot read the directory {directory}: {error.strerror}. Check the path.") from error
    visible_names = (name for name in names if name[0] != "." and name not in SYSTEM_DIRECTORY_NAMES)
    return sorted(visible_names, key=_compute_natural_sort_key)


def _compute_natural_sort_key(name: str) -> str:
    """Prefix each number in `name` with its digit count, so that larger numbers sort later."""
    return re.sub(r"0*([0-9]+)", lambda match: f"{len(match[1]):03}{match[1]}", name) + "\0" + name
