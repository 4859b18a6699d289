"""The experiment of Wang and Zhang: mean average precision by feature, distance and code length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from landsight.errors import LandsightError
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.costs import call_with_timing, compute_mean_bytes, measure_extraction_ms
from landsight.evaluation.dataset import Dataset, DatasetLayout
from landsight.evaluation.distances import DistanceMeasure, build_distance_measures
from landsight.evaluation.feature_method import DatasetImage, FeatureMethod
from landsight.evaluation.metrics import RECALL_LEVELS, Ranking
from landsight.features import catalog
from landsight.frames.image import FRAME_LONG_SIDE

DEFAULT_FEATURE_NAMES = ("fcth", "gist", "color-layout", "edge-histogram", "scalable-color")

_DISTRACTOR_BATCH_SIZE = 2000


@dataclass(frozen=True)
class RetrievalQuery:
    image_index: int
    group_indices: range
    is_self_relevant: bool
    """Whether the query image itself counts as a relevant result."""


@dataclass(frozen=True)
class RetrievalTask:
    images: list[DatasetImage]
    queries: list[RetrievalQuery]
    distractors: list[DatasetImage]
    hash_training_images: list[DatasetImage]
    """If empty, Spectral Hashing is fitted on `images`."""


@dataclass(frozen=True)
class RetrievalScores:
    mean_average_precision: float
    interpolated_precisions: list[float]
    """One value for each of `RECALL_LEVELS`."""


@dataclass(frozen=True)
class RetrievalResult:
    """The performance of one feature with one distance measure."""

    name: str
    long_side: int
    distance_name: str
    bit_count: int | None
    scores: RetrievalScores
    distractor_scores: RetrievalScores | None
    """The scores with the distractors added to the gallery."""
    extraction_ms: float
    query_ms: float
    bytes_per_photo: float

    def build_summary_row(self) -> dict[str, Any]:
        return {
            "method": self.name,
            "size": self.long_side,
            "distance": self.distance_name,
            "map": self.scores.mean_average_precision,
            "map_distracted": self.distractor_scores and self.distractor_scores.mean_average_precision,
            "describe_ms": self.extraction_ms,
            "query_ms": self.query_ms,
            "bytes": self.bytes_per_photo,
        }

    def to_json(self) -> dict[str, Any]:
        return self.build_summary_row() | {
            "bits": self.bit_count,
            "recall": RECALL_LEVELS.tolist(),
            "precision": self.scores.interpolated_precisions,
            "precision_distracted": self.distractor_scores and self.distractor_scores.interpolated_precisions,
        }


def build_methods(feature_names: Sequence[str], long_sides: Sequence[int]) -> list[FeatureMethod]:
    return [
        FeatureMethod(catalog.feature(name), long_side)
        for name in feature_names
        for long_side in long_sides or (FRAME_LONG_SIDE,)
    ]


def build_task(
    dataset: Dataset,
    distractors: list[DatasetImage],
    hash_training_images: list[DatasetImage],
    context: EvaluationContext,
) -> RetrievalTask:
    """Follow the dataset's protocol: Holidays has one query per group, and only UKBench counts the query itself."""
    images: list[DatasetImage] = []
    queries = []
    for group_images in dataset.images_by_group.values():
        group_indices = range(len(images), len(images) + len(group_images))
        images += group_images
        for index in group_indices if len(group_images) > 1 else ():
            if dataset.layout != DatasetLayout.HOLIDAYS or Path(images[index].path).stem.endswith("00"):
                queries.append(RetrievalQuery(index, group_indices, dataset.layout == DatasetLayout.UKBENCH))
    if not queries:
        raise LandsightError(
            f"No query in {dataset.directory} has another photo to find. Put each group in a separate subdirectory."
        )
    for name, group_images in dataset.images_by_group.items():
        if len(group_images) == 1:
            context.add_note(f"'{name}' is searched but is not a query: it has only one photo. Add another.")
    images += dataset.unlabeled_images
    content_hashes = {image.content_hash for image in images}
    distinct_distractors = [image for image in distractors if image.content_hash not in content_hashes]
    if duplicate_count := len(distractors) - len(distinct_distractors):
        context.add_note(f"Distractors left out, as copies of the searched photos: {duplicate_count:,}.")
    return RetrievalTask(images, queries, distinct_distractors, hash_training_images)


def run_queries(
    method: FeatureMethod,
    task: RetrievalTask,
    context: EvaluationContext,
    distance_names: Sequence[str] = (),
    bit_counts: Sequence[int] = (),
) -> list[RetrievalResult]:
    """One result per distance measure."""

    def extract_gallery(images: list[DatasetImage]) -> Any:
        return method.build_gallery(context.extract_descriptors(method, images))

    gallery = extract_gallery(task.images)
    training_descriptors = extract_gallery(task.hash_training_images) if task.hash_training_images else gallery
    measures = build_distance_measures(method.feature, distance_names, bit_counts, training_descriptors)
    searches = [_ExhaustiveSearch(measure, gallery, task.queries, context) for measure in measures]
    scores_without_distractors = [search.compute_scores() for search in searches]

    batch_starts = range(0, len(task.distractors), _DISTRACTOR_BATCH_SIZE)
    for start in context.progress(batch_starts, len(batch_starts), f"Batches of distractors: {method}"):
        batch = extract_gallery(task.distractors[start : start + _DISTRACTOR_BATCH_SIZE])
        for search in searches:
            search.add_distractors(batch)

    extraction_ms = measure_extraction_ms(method, task.images)
    return [
        RetrievalResult(
            name=method.feature.name,
            long_side=method.long_side,
            distance_name=search.measure.name,
            bit_count=search.measure.bit_count,
            scores=scores,
            distractor_scores=search.compute_scores() if task.distractors else None,
            extraction_ms=extraction_ms,
            query_ms=search.total_ms / len(task.queries),
            bytes_per_photo=compute_mean_bytes(search.encoded_gallery),
        )
        for search, scores in zip(searches, scores_without_distractors, strict=True)
    ]


class _ExhaustiveSearch:
    """The rankings of all queries by one distance measure."""

    def __init__(
        self, measure: DistanceMeasure, gallery: Any, queries: list[RetrievalQuery], context: EvaluationContext
    ) -> None:
        self.measure = measure
        self.encoded_gallery = measure.encode(gallery)
        self._queries = queries
        self._context = context
        self._progress_title = f"Searching: {measure.name}"
        timed_rankings = context.map_with_progress(self._rank_gallery, queries, self._progress_title)
        self._rankings, durations_ms = zip(*timed_rankings, strict=True)
        self.total_ms = sum(durations_ms)

    def add_distractors(self, descriptors: Any) -> None:
        encoded_distractors = self.measure.encode(descriptors)
        timed_distances = self._context.map_with_progress(
            lambda query: self._compute_distances(query, encoded_distractors), self._queries, self._progress_title
        )
        for ranking, (distances, elapsed_ms) in zip(self._rankings, timed_distances, strict=True):
            ranking.add_irrelevant(distances)
            self.total_ms += elapsed_ms

    def compute_scores(self) -> RetrievalScores:
        return RetrievalScores(
            float(np.mean([ranking.compute_average_precision() for ranking in self._rankings])),
            np.mean([ranking.compute_interpolated_precisions() for ranking in self._rankings], axis=0).tolist(),
        )

    def _compute_distances(self, query: RetrievalQuery, encoded_references: Any) -> tuple[np.ndarray, float]:
        encoded_query = self.encoded_gallery[query.image_index]
        return call_with_timing(self.measure.compute_distances, encoded_query, encoded_references)

    def _rank_gallery(self, query: RetrievalQuery) -> tuple[Ranking, float]:
        distances, elapsed_ms = self._compute_distances(query, self.encoded_gallery)
        relevant_indices = [
            index for index in query.group_indices if query.is_self_relevant or index != query.image_index
        ]
        ranking = Ranking(distances[relevant_indices])
        ranking.add_irrelevant(np.delete(distances, query.group_indices))
        return ranking, elapsed_ms
