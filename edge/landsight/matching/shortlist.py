"""Selects the candidates to verify, from one similarity per photo."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from landsight.matching.gallery import Gallery
from landsight.matching.protocol import Evidence, Signals
from landsight.matching.signals import Signal, Stage
from landsight.matching.vectors import find_top_indices

EXCLUDED_SCORE = -9.0
"""Lower than any similarity."""
_MIN_CANDIDATE_COUNT = 3
_RUNNER_UP_COUNT = 5
_LANDMARK_COUNT_CAP = 200


@dataclass(frozen=True)
class Shortlist:
    groups: np.ndarray
    """The candidates, best first."""
    negative_mask: np.ndarray
    """For each candidate, whether it is a negative example."""
    ranked_rows: list[np.ndarray]
    """For each candidate, its rows that are not excluded, most similar first."""
    best_similarities: np.ndarray
    """For each candidate, the similarity of its best photo."""
    runner_up_similarities: np.ndarray
    """The same for the landmarks that rank just below the candidates."""
    row_similarities: np.ndarray
    """The similarity of every gallery row, with EXCLUDED_SCORE for the excluded rows."""
    landmark_count: int
    """Landmarks that have a row that is not excluded."""

    @property
    def best_rows(self) -> np.ndarray:
        return np.array([rows[0] for rows in self.ranked_rows])

    def create_evidence(self, stage: Stage, best_rows: np.ndarray, signals: Signals) -> Evidence:
        return Evidence(stage, self.groups, self.negative_mask, best_rows, signals)

    def compute_size_signals(self) -> Signals:
        """A given similarity is weaker evidence among few landmarks, and stronger evidence from few photos."""
        ones = np.ones(len(self.groups))
        return {
            Signal.INVERSE_PHOTO_COUNT: ones / [len(rows) for rows in self.ranked_rows],
            Signal.INVERSE_LANDMARK_COUNT: ones / self.landmark_count,
            Signal.LOG_LANDMARK_COUNT: ones * np.log(min(self.landmark_count, _LANDMARK_COUNT_CAP)),
        }

    def compute_runner_up_means(self, background_similarities: np.ndarray) -> np.ndarray:
        """For each candidate, the mean of the top similarities among the other groups and the background set."""
        similarities = np.concatenate([self.best_similarities, self.runner_up_similarities, background_similarities])
        top = np.sort(similarities)[::-1][: _RUNNER_UP_COUNT + 1]
        return (top.sum() - np.maximum(self.best_similarities, top[-1])) / max(len(top) - 1, 1)


def build_shortlist(
    similarities: np.ndarray, gallery: Gallery, excluded_rows: np.ndarray, max_count: int, margin: float = math.inf
) -> Shortlist | None:
    """Select up to `max_count` landmarks: the best three, and further ones within `margin` of the best.

    The best negative example is added, beyond `max_count`, if it outranks every unselected landmark.
    Returns None if `excluded_rows` leaves no landmark.
    """
    if len(excluded_rows):
        similarities = similarities.copy()
        similarities[excluded_rows] = EXCLUDED_SCORE
    group_scores = np.maximum.reduceat(similarities, gallery.group_bounds[:-1])
    landmark_scores, negative_scores = gallery.split_negatives(group_scores)
    if not (landmark_count := int(np.count_nonzero(landmark_scores > EXCLUDED_SCORE))):
        return None
    ranking = find_top_indices(landmark_scores, min(max_count + _RUNNER_UP_COUNT, landmark_count))
    within_margin_count = int(np.count_nonzero(landmark_scores[ranking] > landmark_scores[ranking[0]] - margin))
    count = min(max_count, max(_MIN_CANDIDATE_COUNT, within_margin_count))
    groups = ranking[:count]
    if len(negative_scores):
        negative_group = len(landmark_scores) + negative_scores.argmax()
        negative_score = group_scores[negative_group]
        if negative_score > (landmark_scores[ranking[count]] if landmark_count > count else EXCLUDED_SCORE):
            groups = np.insert(groups, np.count_nonzero(landmark_scores[groups] > negative_score), negative_group)
    ranked_rows = []
    bounds = gallery.group_bounds
    for start, end in zip(bounds[groups].tolist(), bounds[groups + 1].tolist(), strict=True):
        rows = start + np.argsort(-similarities[start:end], kind="stable")
        ranked_rows.append(rows[similarities[rows] > EXCLUDED_SCORE] if len(excluded_rows) else rows)
    return Shortlist(
        groups=groups,
        negative_mask=gallery.is_negative(groups),
        ranked_rows=ranked_rows,
        best_similarities=group_scores[groups],
        runner_up_similarities=group_scores[ranking[count:]],
        row_similarities=similarities,
        landmark_count=landmark_count,
    )
