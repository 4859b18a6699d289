"""Scans a directory of landmarks for images and texts to enroll, and for files that cannot be used."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from landsight.enrollment.images import EnrollmentItem
from landsight.enrollment.results import Skipped
from landsight.errors import LandmarkError, LandsightError, PictureError
from landsight.frames.directories import is_broken_link
from landsight.frames.landmark_directories import (
    NEGATIVES_DIRECTORY_NAME,
    TEXT_SUFFIXES,
    LandmarkFiles,
    read_text_file,
    scan_landmarks,
)
from landsight.index.names import clean_name, clean_text, escape_surrogates
from landsight.index.records import Provenance

_RAW_SUFFIXES = ".3fr .arw .cr2 .cr3 .crw .dng .erf .gpr .iiq .nef .nrw .orf .pef .raf .raw .rw2 .rwl .srw .x3f"
_UNSUPPORTED_IMAGE_SUFFIXES = frozenset(f"{_RAW_SUFFIXES} .exr .jxl .jxr .svg .xcf".split())
_DOCUMENT_SUFFIXES = frozenset({".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf"})


@dataclass
class DirectoryScan:
    """A top-level image counts as a subdirectory. Subdirectories are keyed by their landmark name."""

    root: str
    items: list[EnrollmentItem] = field(default_factory=list)
    text_paths: dict[str, dict[Path, None]] = field(default_factory=dict)
    """By subdirectory, an ordered set. `Name/` and `Name.jpg` share `Name.txt`."""
    texts: dict[str, str] = field(default_factory=dict)
    """By subdirectory: empty without a text file, and missing if one cannot be read."""
    skipped: list[Skipped] = field(default_factory=list)
    unavailable_paths: list[Path] = field(default_factory=list)
    """Unreadable or empty directories and broken links, which may be hiding images that appear deleted."""
    paths_without_images: dict[str, Path] = field(default_factory=dict)


def scan_directory(directory: Path) -> DirectoryScan:
    scan = DirectoryScan(escape_surrogates(str(directory.resolve())))
    unused_paths: list[Path] = []

    def skip_path(path: Path, error: LandsightError) -> None:
        scan.skipped.append(Skipped(str(path), str(error)))
        scan.unavailable_paths.append(path)

    for files in scan_landmarks(directory, skip_path, unused_paths.append):
        try:
            _add_landmark(scan, files)
        except LandmarkError as error:
            skip_path(files.path, error)
    _read_texts(scan)
    image_paths = [Path(item.source) for item in scan.items]
    scan.unavailable_paths += [path for path in unused_paths if is_broken_link(path) or path.is_dir()]
    scan.unavailable_paths += filter(is_broken_link, image_paths)
    scan.skipped += report_unused_images(unused_paths, image_paths) + _report_unused_texts(unused_paths)
    if not scan.items:
        if failure := next((skipped for skipped in scan.skipped if skipped.is_failure), None):
            raise PictureError(f"Nothing was taught. {failure.source}: {failure.reason}")
        raise PictureError(
            f"There are no photos in {directory}. Put each landmark's photos in a subdirectory of its name."
        )
    return scan


def report_unused_images(unused_paths: Iterable[Path], image_paths: Iterable[Path]) -> list[Skipped]:
    """Broken links, and images in a format that cannot be read. A raw file beside its JPEG is not reported."""
    image_stems = {path.with_suffix("") for path in image_paths}
    skipped = []
    for path in unused_paths:
        if is_broken_link(path):
            skipped.append(Skipped(str(path), "The link leads nowhere. Connect its disk, or remove it."))
        elif path.suffix.lower() in _UNSUPPORTED_IMAGE_SUFFIXES and path.with_suffix("") not in image_stems:
            skipped.append(Skipped(str(path), f"{path.suffix[1:].upper()} files cannot be read. Export it as a JPEG."))
    return skipped


def _report_unused_texts(unused_paths: Iterable[Path]) -> list[Skipped]:
    skipped = []
    for path in unused_paths:
        if path.suffix.lower() in TEXT_SUFFIXES and not is_broken_link(path):
            reason = "This text belongs to no landmark. Name it after one, or put it directly in its subdirectory."
        elif path.suffix.lower() in _DOCUMENT_SUFFIXES:
            reason = "Only .txt and .md files are read as texts. To use it, save it as plain text."
        else:
            continue
        skipped.append(Skipped(str(path), reason, is_failure=False))
    return skipped


def _add_landmark(scan: DirectoryScan, files: LandmarkFiles) -> None:
    if not files.image_paths:
        reason = "It holds no photos. Videos and raw files are not taught."
        scan.skipped.append(Skipped(str(files.path), reason, is_failure=False))
        scan.paths_without_images[files.name.strip()] = files.path
        return
    name = clean_name(files.name)
    scan.items += [
        EnrollmentItem(path, Provenance(escape_surrogates(path.name), scan.root, name), str(path))
        for path in files.image_paths
    ]
    if name == NEGATIVES_DIRECTORY_NAME:
        scan.skipped += _report_unused_texts(files.text_paths)
        return
    scan.text_paths.setdefault(name, {}).update(dict.fromkeys(files.text_paths))


def _read_texts(scan: DirectoryScan) -> None:
    for name, paths in scan.text_paths.items():
        try:
            scan.texts[name] = clean_text("\n\n".join(map(read_text_file, paths)))
        except LandmarkError as error:
            scan.skipped.append(Skipped(f"the text of '{name}'", str(error)))
