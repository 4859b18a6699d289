"""The directory layout for landmarks: one subdirectory or top-level image per landmark, with optional text files."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from landsight.errors import LandmarkError, LandsightError, PictureError
from landsight.frames.directories import (
    ErrorCallback,
    UnusedPathCallback,
    ignore_path,
    is_broken_link,
    is_directory,
    is_file,
    is_image_file,
    list_entries,
    raise_error,
    resolve_with_ancestors,
    walk_images,
)

NEGATIVES_DIRECTORY_NAME = "_unknown"
"""The subdirectory of negative examples: images that must be recognized as unknown."""
LANDMARK_NAME_FILE = ".landmark-name"
"""Overrides the name of its directory, for a landmark name that is not a valid file name, such as one with a slash."""
TEXT_SUFFIXES = frozenset({".txt", ".md"})

_MAX_TEXT_BYTES = 500_000
# UTF-16 without a BOM often decodes as UTF-8, with a control character in every other position.
_BINARY_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class LandmarkFiles:
    path: Path
    """The subdirectory or the top-level image."""
    name: str
    image_paths: list[Path]
    text_paths: list[Path]


def find_images_by_landmark(directory: Path) -> dict[str, list[Path]]:
    """The image paths of each landmark name that has any."""
    paths_by_name: dict[str, list[Path]] = {}
    for files in scan_landmarks(directory):
        if files.image_paths:
            paths_by_name.setdefault(files.name, []).extend(files.image_paths)
    return paths_by_name


def scan_landmarks(
    directory: Path, on_error: ErrorCallback = raise_error, on_unused: UnusedPathCallback = ignore_path
) -> Iterator[LandmarkFiles]:
    """Yield one landmark per subdirectory, even one without images, and one per top-level image."""
    entries = list_entries(directory)
    # Siblings are excluded so that a link to one does not add its images to a second landmark.
    excluded_paths = resolve_with_ancestors(directory)
    excluded_paths |= {os.path.realpath(entry) for entry in entries if not entry.is_symlink()}

    def is_excluded_link(entry: Path) -> bool:
        return entry.is_symlink() and os.path.realpath(entry) in excluded_paths

    landmark_paths, top_level_text_paths = [], []
    for entry in entries:
        if is_image_file(entry) or (is_directory(entry) and not is_excluded_link(entry)):
            landmark_paths.append(entry)
        elif _is_text_file(entry):
            top_level_text_paths.append(entry)
        elif is_broken_link(entry):
            on_error(entry, PictureError(f"The link {entry} leads nowhere. Connect its disk, or remove it."))
        elif not is_directory(entry):
            on_unused(entry)
    text_paths_by_landmark = _assign_text_files(top_level_text_paths, landmark_paths, on_unused)
    for path in landmark_paths:
        text_paths = text_paths_by_landmark.get(path, [])
        if is_image_file(path):
            yield LandmarkFiles(path, _normalize_name(path.stem), [path], text_paths)
            continue
        try:
            inner_text_paths = list(filter(_is_text_file, list_entries(path)))
            name_path = path / LANDMARK_NAME_FILE
            name = read_text_file(name_path) if os.path.lexists(name_path) else path.name
        except LandsightError as error:
            on_error(path, error)
            continue
        non_image_paths: list[Path] = []
        image_paths = list(walk_images(path, excluded_paths, on_error, non_image_paths.append))
        for unused_path in sorted(set(non_image_paths).difference(inner_text_paths)):
            on_unused(unused_path)
        yield LandmarkFiles(path, _normalize_name(name), image_paths, text_paths + inner_text_paths)


def read_text_file(path: Path) -> str:
    """The stripped content of a UTF-8 file, with or without a BOM."""
    try:
        if path.stat().st_size > _MAX_TEXT_BYTES:
            raise LandmarkError(
                f"{path} is too long for a landmark's text. Shorten it, or move it out of the directory."
            )
        if not _BINARY_CHARACTER.search(text := path.read_text("utf-8-sig")):
            return text.strip()
    except UnicodeDecodeError:
        pass
    except OSError as error:
        raise LandmarkError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    raise LandmarkError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.")


def _assign_text_files(
    text_paths: list[Path], landmark_paths: list[Path], on_unused: UnusedPathCallback
) -> dict[Path, list[Path]]:
    """Assign `Name.txt` to `Name/` and `Name.jpg`, and `Name.jpg.txt` to `Name.jpg`.

    Letter case is ignored only if there is no exact match.
    """
    paths_by_name: dict[str, list[Path]] = {}
    paths_by_folded_name: dict[str, list[Path]] = {}
    for path in landmark_paths:
        for name in map(_normalize_name, {path.name, path.stem if is_image_file(path) else path.name}):
            paths_by_name.setdefault(name, []).append(path)
            paths_by_folded_name.setdefault(name.casefold(), []).append(path)
    text_paths_by_landmark: dict[Path, list[Path]] = {}
    for text_path in text_paths:
        stem = _normalize_name(text_path.stem)
        if not (matching_paths := paths_by_name.get(stem) or paths_by_folded_name.get(stem.casefold(), [])):
            on_unused(text_path)
        for path in matching_paths:
            text_paths_by_landmark.setdefault(path, []).append(text_path)
    return text_paths_by_landmark


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES and is_file(path)


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name)
