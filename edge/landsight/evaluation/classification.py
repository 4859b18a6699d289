"""The experiment of Amato, Falchi and Bolettieri: a k-nearest-neighbor classifier on each feature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.costs import call_with_timing, compute_mean_bytes, measure_extraction_ms
from landsight.evaluation.feature_method import FeatureMethod, format_method_title
from landsight.evaluation.knn import predict_labels_by_k
from landsight.evaluation.metrics import ConfusionMatrix
from landsight.evaluation.split import DatasetSplit
from landsight.features import catalog

DEFAULT_FEATURE_NAMES = tuple(name for name in catalog.NAMES if name != "surf")  # SURF may be under patent.

_GLOBAL_LONG_SIDES, _LOCAL_LONG_SIDES = (500,), (500, 240)
_MAX_K = 50
_MIN_VALIDATION_COUNT = 50


@dataclass(frozen=True)
class ClassificationResult:
    """The performance of one feature or profile on the test images."""

    name: str
    method_type: Literal["global", "local", "profile"]
    long_side: int
    landmark_names: list[str]
    confusion: ConfusionMatrix
    answer_ms: float
    bytes_per_photo: float
    extraction_ms: float | None = None
    k: int | None = None
    accuracy_by_k: list[float] = field(default_factory=list)
    true_accept_rate: float | None = None
    """For a profile, the fraction of test images that it accepted with the correct label."""
    misidentification_rate: float | None = None
    """For a profile, the fraction of test images that it accepted with an incorrect label."""

    @property
    def title(self) -> str:
        if self.method_type == "profile":
            return f"{self.name} profile"
        return format_method_title(self.name, self.long_side)

    def build_summary_row(self) -> dict[str, Any]:
        micro, macro = self.confusion.micro_average, self.confusion.macro_average
        return {
            "method": self.name,
            "kind": self.method_type,
            "size": self.long_side,
            "k": self.k,
            "accuracy": self.confusion.accuracy,
            "micro_precision": micro.precision,
            "micro_recall": micro.recall,
            "micro_f1": micro.f1,
            "macro_precision": macro.precision,
            "macro_recall": macro.recall,
            "macro_f1": macro.f1,
            "named": self.true_accept_rate,
            "wrong": self.misidentification_rate,
            "describe_ms": self.extraction_ms,
            "answer_ms": self.answer_ms,
            "bytes": self.bytes_per_photo,
        }

    def build_landmark_rows(self) -> list[dict[str, Any]]:
        rows = zip(self.landmark_names, self.confusion.counts, self.confusion.scores_by_label, strict=True)
        return [{"landmark": name, "photos": int(counts.sum()), **scores.to_json()} for name, counts, scores in rows]

    def to_json(self) -> dict[str, Any]:
        return self.build_summary_row() | {
            "accuracy_range": self.confusion.accuracy_interval,
            "accuracy_by_k": self.accuracy_by_k,
            "landmarks": self.build_landmark_rows(),
            "confusion": self.confusion.prediction_counts.tolist(),
        }


def build_methods(feature_names: Sequence[str], long_sides: Sequence[int]) -> list[FeatureMethod]:
    return [
        FeatureMethod(feature, long_side)
        for feature in map(catalog.feature, feature_names)
        for long_side in long_sides or (_LOCAL_LONG_SIDES if feature.is_local else _GLOBAL_LONG_SIDES)
    ]


def classify_with_feature(
    method: FeatureMethod, split: DatasetSplit, context: EvaluationContext
) -> ClassificationResult:
    """k is selected by leave-one-out validation on a sample of the training images."""
    training, test = split.training, split.test
    descriptors = context.extract_descriptors(method, training.images + test.images)
    gallery = method.build_gallery(descriptors[: len(training.images)])
    max_k = min(_MAX_K, len(gallery) - 1)

    def predict_labels(query_index: int) -> tuple[np.ndarray, float]:
        similarities, elapsed_ms = call_with_timing(method.feature.similarities, descriptors[query_index], gallery)
        is_other_image = np.arange(len(gallery)) != query_index
        return predict_labels_by_k(similarities[is_other_image], training.labels[is_other_image], max_k), elapsed_ms

    validation_count = min(len(gallery), max(len(test.images), _MIN_VALIDATION_COUNT))
    query_indices = [*range(validation_count), *range(len(gallery), len(descriptors))]
    timed_predictions = context.map_with_progress(predict_labels, query_indices, f"Comparing: {method}")
    predictions, durations_ms = zip(*timed_predictions, strict=True)
    validation_predictions, test_predictions = np.split(np.array(predictions), [validation_count])
    best_k_index = int((validation_predictions == training.labels[:validation_count, None]).sum(axis=0).argmax())
    extraction_ms = measure_extraction_ms(method, test.images)
    return ClassificationResult(
        name=method.feature.name,
        method_type="local" if method.feature.is_local else "global",
        long_side=method.long_side,
        landmark_names=split.landmark_names,
        confusion=ConfusionMatrix(test.labels, test_predictions[:, best_k_index], len(split.landmark_names)),
        answer_ms=extraction_ms + float(np.mean(durations_ms)),
        bytes_per_photo=compute_mean_bytes(descriptors),
        extraction_ms=extraction_ms,
        k=best_k_index + 1,
        accuracy_by_k=(test_predictions == test.labels[:, None]).mean(axis=0).tolist(),
    )
