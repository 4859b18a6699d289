"""The similarity of two keypoint sets by Lowe's ratio test, as defined by Amato, Falchi and Bolettieri."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from landsight.features.distances import compute_pairwise_distances
from landsight.features.keypoints import Keypoints

_BATCH_SIZE = 256  # Query keypoints per distance matrix, to bound its memory use.
_EXCLUDED_DISTANCE = 2**30


def compute_match_fractions(query: Keypoints, references: Sequence[Keypoints], ratio_threshold: float) -> np.ndarray:
    """For each of `references`, the fraction of the keypoints of `query` that pass the ratio test."""
    batches = [query.descriptors[start : start + _BATCH_SIZE] for start in range(0, len(query), _BATCH_SIZE)]
    match_counts = [
        sum(_count_matches(batch, reference.descriptors, ratio_threshold) for batch in batches)
        for reference in references
    ]
    return np.array(match_counts) / max(len(query), 1)


def _count_matches(query_descriptors: np.ndarray, reference_descriptors: np.ndarray, ratio_threshold: float) -> int:
    if len(reference_descriptors) < 2:
        return 0
    distances = compute_pairwise_distances(query_descriptors, reference_descriptors)
    nearest_indices = np.arange(len(distances)), distances.argmin(axis=1)
    nearest_distances = distances[nearest_indices]
    distances[nearest_indices] = _EXCLUDED_DISTANCE
    return int(np.count_nonzero(nearest_distances < ratio_threshold * distances.min(axis=1)))
