"""The entry points: run one experiment for all selected methods, and return its report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from landsight.errors import LandsightError, PictureError
from landsight.evaluation import classification, retrieval
from landsight.evaluation.classification import ClassificationResult
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.dataset import Dataset, DatasetLayout
from landsight.evaluation.feature_method import DatasetImage, FeatureMethod
from landsight.evaluation.profiles import build_profile_method, classify_with_profile
from landsight.evaluation.retrieval import RetrievalResult
from landsight.evaluation.split import split_dataset
from landsight.frames.directories import find_images
from landsight.recognition.profile_specs import BUILT_IN_PROFILES
from landsight.text import format_count

T = TypeVar("T")
R = TypeVar("R", ClassificationResult, RetrievalResult)


@dataclass(frozen=True)
class EvaluationOptions:
    feature_names: Sequence[str] = ()
    profile_names: Sequence[str] = ()
    long_sides: Sequence[int] = ()
    # Classification only.
    seed: int = 0
    max_photo_count: int | None = None
    # Retrieval only.
    distance_names: Sequence[str] = ()
    bit_counts: Sequence[int] = ()
    distractor_directory: Path | None = None
    hash_training_directory: Path | None = None

    def resolve_method_names(self, default_feature_names: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
        """The feature names and the profile names. If neither is set: `default_feature_names` and every built-in."""
        if self.feature_names or self.profile_names:
            return self.feature_names, self.profile_names
        return default_feature_names, list(BUILT_IN_PROFILES)


@dataclass(frozen=True)
class EvaluationReport(Generic[R]):
    title: str
    description: str
    """A summary of the dataset and the protocol."""
    results: list[R]
    notes: list[str]


def evaluate_classification(
    dataset: Dataset, options: EvaluationOptions, context: EvaluationContext
) -> EvaluationReport[ClassificationResult]:
    feature_names, profile_names = options.resolve_method_names(classification.DEFAULT_FEATURE_NAMES)
    split = split_dataset(dataset, context, options.seed, options.max_photo_count)
    jobs = {f"profile {name}": partial(classify_with_profile, name, split, context) for name in profile_names} | {
        str(method): partial(classification.classify_with_feature, method, split, context)
        for method in classification.build_methods(feature_names, options.long_sides)
    }
    description = (
        f"{format_count(len(split.landmark_names), 'landmark')}, "
        f"{format_count(len(split.training.images), 'training photo')} "
        f"and {format_count(len(split.test.images), 'test photo')}, drawn with seed {options.seed}."
    )
    return EvaluationReport(f"Classification of {dataset.name}", description, _run_jobs(jobs, context), context.notes)


def evaluate_retrieval(
    dataset: Dataset, options: EvaluationOptions, context: EvaluationContext
) -> EvaluationReport[RetrievalResult]:
    feature_names, profile_names = options.resolve_method_names(retrieval.DEFAULT_FEATURE_NAMES)
    distractors = _find_readable_images(options.distractor_directory, context)
    hash_training_images = _find_readable_images(options.hash_training_directory, context)
    task = retrieval.build_task(dataset, distractors, hash_training_images, context)

    def run_method(method: FeatureMethod) -> list[RetrievalResult]:
        return retrieval.run_queries(method, task, context, options.distance_names, options.bit_counts)

    def run_profile(name: str) -> list[RetrievalResult]:
        return run_method(build_profile_method(name))

    jobs = {f"profile {name}": partial(run_profile, name) for name in profile_names} | {
        str(method): partial(run_method, method)
        for method in retrieval.build_methods(feature_names, options.long_sides)
    }
    results = [result for method_results in _run_jobs(jobs, context) for result in method_results]

    description = f"{format_count(len(task.images), 'photo')}, {len(task.queries):,} of them queries"
    if dataset.layout != DatasetLayout.SUBDIRECTORIES:
        description += f" by the rules of {dataset.layout}"
    if task.distractors:
        description += f", and {format_count(len(task.distractors), 'distractor')}"
    if any(result.bit_count for result in results):
        description += f". Spectral Hashing is fitted on {options.hash_training_directory or 'the searched photos'}"
    return EvaluationReport(f"Retrieval in {dataset.name}", f"{description}.", results, context.notes)


def _run_jobs(jobs_by_name: Mapping[str, Callable[[], T]], context: EvaluationContext) -> list[T]:
    """The results of the jobs that succeed. A failure, such as a missing model, is recorded and stops no other job."""
    results = []
    for name, run_job in jobs_by_name.items():
        try:
            results.append(run_job())
        except LandsightError as error:
            context.record_failure(name, error)
    return results


def _find_readable_images(directory: Path | None, context: EvaluationContext) -> list[DatasetImage]:
    if directory is None:
        return []
    if not (images := context.select_readable_images(find_images(directory, context.record_failure))):
        raise PictureError(f"There are no readable photos in {directory}. Check the path.")
    return images
