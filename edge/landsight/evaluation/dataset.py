"""Images in groups: one subdirectory per landmark, or UKBench or Holidays in their published layouts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from landsight.errors import PictureError
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.feature_method import DatasetImage
from landsight.frames.directories import is_image_file, list_entries
from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME, find_images_by_landmark


class DatasetLayout(StrEnum):
    SUBDIRECTORIES = "subdirectories"
    UKBENCH = "UKBench"
    HOLIDAYS = "Holidays"


# For each benchmark, the pattern of its numbered file names, and the count of consecutive numbers that form a group.
_BENCHMARK_NUMBERING = {
    DatasetLayout.UKBENCH: (r"(?:ukbench)?([0-9]{5})", 4),
    DatasetLayout.HOLIDAYS: (r"(1[0-9]{5})", 100),
}
_BENCHMARK_SUBDIRECTORIES = (".", "full", "jpg")


@dataclass(frozen=True)
class Dataset:
    directory: Path
    layout: DatasetLayout
    images_by_group: dict[str, list[DatasetImage]]
    unlabeled_images: list[DatasetImage]

    @property
    def name(self) -> str:
        return self.directory.resolve().name


def read_dataset(directory: Path, context: EvaluationContext) -> Dataset:
    benchmark = _find_benchmark(directory)
    layout, paths_by_group = benchmark or (DatasetLayout.SUBDIRECTORIES, find_images_by_landmark(directory))
    if not paths_by_group:
        raise PictureError(f"There are no photos in {directory}. Give a directory with one subdirectory per landmark.")
    readable_images = context.select_readable_images(path for paths in paths_by_group.values() for path in paths)
    images_by_path = {image.path: image for image in readable_images}
    images_by_group = {
        name: images
        for name, paths in paths_by_group.items()
        if (images := [images_by_path[path] for path in map(str, paths) if path in images_by_path])
    }
    unlabeled_images = images_by_group.pop(NEGATIVES_DIRECTORY_NAME, [])
    return Dataset(directory, layout, images_by_group, unlabeled_images)


def detect_layout(directory: Path) -> DatasetLayout:
    """Detect the layout from the file names, without reading the files."""
    benchmark = _find_benchmark(directory)
    return benchmark[0] if benchmark else DatasetLayout.SUBDIRECTORIES


def _find_benchmark(directory: Path) -> tuple[DatasetLayout, dict[str, list[Path]]] | None:
    """The layout and the paths by group, if the image names in `directory` follow a benchmark's numbering."""
    for subdirectory in (directory / name for name in _BENCHMARK_SUBDIRECTORIES):
        paths = list(filter(is_image_file, list_entries(subdirectory))) if subdirectory.is_dir() else []
        for layout, (pattern, numbers_per_group) in _BENCHMARK_NUMBERING.items():
            numbers = [int(match[1]) for path in paths if (match := re.fullmatch(pattern, path.stem))]
            if numbers and len(numbers) == len(paths):
                paths_by_group: dict[str, list[Path]] = {}
                for number, path in zip(numbers, paths, strict=True):
                    paths_by_group.setdefault(str(number // numbers_per_group), []).append(path)
                return layout, paths_by_group
    return None
