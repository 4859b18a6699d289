"""Classification and ranking metrics."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

RECALL_LEVELS = np.arange(21) / 20
NO_PREDICTION = -1


class ClassificationScores(NamedTuple):
    precision: float
    recall: float
    f1: float

    def to_json(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1}


class ConfusionMatrix:
    """Image counts by true label (row) and predicted label (column). The last column counts `NO_PREDICTION`."""

    def __init__(self, true_labels: np.ndarray, predicted_labels: np.ndarray, label_count: int) -> None:
        self.counts = np.zeros((label_count, label_count + 1), int)
        np.add.at(self.counts, (true_labels, predicted_labels), 1)
        # The rows are the arguments of `_compute_scores`.
        self._totals = np.array([self.counts.diagonal(), self.counts.sum(axis=0)[:-1], self.counts.sum(axis=1)])

    @property
    def prediction_counts(self) -> np.ndarray:
        """`counts` without the `NO_PREDICTION` column."""
        return self.counts[:, :-1]

    @property
    def scores_by_label(self) -> list[ClassificationScores]:
        return [_compute_scores(*totals) for totals in self._totals.T.tolist()]

    @property
    def macro_average(self) -> ClassificationScores:
        return ClassificationScores(*np.mean(self.scores_by_label, axis=0).tolist())

    @property
    def micro_average(self) -> ClassificationScores:
        return _compute_scores(*self._totals.sum(axis=1).tolist())

    @property
    def accuracy(self) -> float:
        return self.micro_average.recall

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """The 95% Wilson score interval."""
        accuracy, correction = self.accuracy, 1.96**2 / int(self.counts.sum())
        center = accuracy + correction / 2
        half_width = (correction * (accuracy * (1 - accuracy) + correction / 4)) ** 0.5
        return max(0.0, (center - half_width) / (1 + correction)), min(1.0, (center + half_width) / (1 + correction))


def _compute_scores(correct_count: int, predicted_count: int, true_count: int) -> ClassificationScores:
    return ClassificationScores(
        precision=correct_count / max(predicted_count, 1),
        recall=correct_count / max(true_count, 1),
        f1=2 * correct_count / max(predicted_count + true_count, 1),
    )


class Ranking:
    """The ranks of one query's relevant images. Irrelevant images are only counted, so they can be streamed."""

    def __init__(self, relevant_distances: np.ndarray) -> None:
        self._relevant_distances = np.sort(relevant_distances)
        self._preceding_irrelevant_counts = np.zeros(len(relevant_distances))

    def add_irrelevant(self, distances: np.ndarray) -> None:
        """A tie counts half, so that the file order cannot inflate the scores of short binary codes."""
        sorted_distances = np.sort(distances)
        nearer_counts = sorted_distances.searchsorted(self._relevant_distances)
        nearer_or_tied_counts = sorted_distances.searchsorted(self._relevant_distances, "right")
        self._preceding_irrelevant_counts += (nearer_counts + nearer_or_tied_counts) / 2

    def compute_precisions(self) -> np.ndarray:
        """The precision at the rank of each relevant image."""
        relevant_counts = np.arange(1, len(self._relevant_distances) + 1)
        return relevant_counts / (relevant_counts + self._preceding_irrelevant_counts)

    def compute_average_precision(self) -> float:
        return float(self.compute_precisions().mean())

    def compute_interpolated_precisions(self) -> np.ndarray:
        """The maximum precision at or above each of `RECALL_LEVELS`."""
        max_precisions = np.maximum.accumulate(self.compute_precisions()[::-1])[::-1]
        recalls = np.arange(1, len(max_precisions) + 1) / len(max_precisions)
        return max_precisions[recalls.searchsorted(RECALL_LEVELS)]
