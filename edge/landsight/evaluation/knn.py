"""Dudani's distance-weighted k-nearest-neighbor classifier."""

from __future__ import annotations

import numpy as np


def predict_labels_by_k(similarities: np.ndarray, labels: np.ndarray, max_k: int) -> np.ndarray:
    """For k = 1 … `max_k`, the label with the highest total similarity among the k nearest neighbors."""
    neighbor_indices = np.argsort(-similarities, kind="stable")[:max_k]
    neighbor_labels = labels[neighbor_indices]
    # Column j accumulates the votes for the label of neighbor j, so the label of the nearer neighbor wins a tie.
    votes = (neighbor_labels[:, None] == neighbor_labels) * similarities[neighbor_indices, None].clip(0)
    return neighbor_labels[np.cumsum(votes, axis=0).argmax(axis=1)]
