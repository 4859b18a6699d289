"""The state that one evaluation shares: the descriptor cache, progress reporting, notes and failures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from landsight.errors import PictureError
from landsight.evaluation.cache import DescriptorCache
from landsight.evaluation.feature_method import DatasetImage, Descriptor, FeatureMethod
from landsight.files import compute_content_hash
from landsight.frames.pictures import read_image, read_image_file
from landsight.parallel import map_images, parallel_map
from landsight.progress import Progress, ignore_progress

T = TypeVar("T")
R = TypeVar("R")

_VALIDATION_LONG_SIDE = 16


@dataclass(frozen=True)
class EvaluationFailure:
    source: str
    """The path of an image, or the name of a method."""
    error: str

    def to_json(self) -> dict[str, str]:
        return {"source": self.source, "error": self.error}


@dataclass
class EvaluationContext:
    cache: DescriptorCache | None = None
    progress: Progress = ignore_progress
    on_message: Callable[[str], None] = lambda message: None
    notes: list[str] = field(default_factory=list)
    failures: list[EvaluationFailure] = field(default_factory=list)

    def add_note(self, note: str) -> None:
        self.notes.append(note)
        self.on_message(note)

    def record_failure(self, source: str | Path, error: Exception | str) -> None:
        """Record that `source` is unusable. The evaluation continues without it."""
        self.failures.append(EvaluationFailure(str(source), str(error)))
        self.add_note(f"{source}: {error}")

    def map_with_progress(self, function: Callable[[T], R], items: Sequence[T], title: str) -> Iterable[R]:
        return self.progress(parallel_map(function, items), len(items), title)

    def select_readable_images(self, paths: Iterable[Path]) -> list[DatasetImage]:
        """The images among `paths` that can be decoded. The others are recorded as failures."""
        sources, images = [str(path) for path in paths], []
        for source, result in self.progress(map_images(_validate_image, sources), len(sources), "Reading photos"):
            if isinstance(result, PictureError):
                self.record_failure(source, result)
            else:
                images.append(result)
        return images

    def extract_descriptors(self, method: FeatureMethod, images: Sequence[DatasetImage]) -> list[Any]:
        """The descriptor of each of `images`, from the cache where possible."""
        descriptors: list[Descriptor | None] = [
            self.cache.get_descriptor(method, image) if self.cache else None for image in images
        ]
        missing_indices = [index for index, descriptor in enumerate(descriptors) if descriptor is None]
        extracted_descriptors = self.map_with_progress(
            lambda index: method.feature.describe(method.load_image(images[index])),
            missing_indices,
            f"Extracting: {method}",
        )
        for index, descriptor in zip(missing_indices, extracted_descriptors, strict=True):
            descriptors[index] = descriptor
            if self.cache:
                self.cache.put_descriptor(method, images[index], descriptor)
        return descriptors


def _validate_image(path: str) -> DatasetImage:
    content = read_image_file(path)
    read_image(content, _VALIDATION_LONG_SIDE)
    return DatasetImage(path, compute_content_hash(content))
