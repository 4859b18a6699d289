"""MPEG-7 Edge Histogram: five edge types in each of 4 × 4 regions. Identical to LIRE's."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from landsight.features.color_spaces import compute_mpeg7_brightness, compute_mpeg7_luma
from landsight.features.distances import compute_l1_distances
from landsight.features.grid import compute_box_sums
from landsight.frames.image import Image

BIN_COUNT = 80

_TARGET_BLOCK_COUNT = 1100
_MIN_EDGE_STRENGTH = 11
_NO_EDGE = 5
# The fraction of blocks that each quantized value represents. Rows: vertical, horizontal, 45°, 135°, nondirectional.
_LEVELS = np.array(
    [
        [0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128],
        [0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319],
        [0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960],
        [0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745],
        [0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972],
    ]
)


def _build_pooling_matrix() -> np.ndarray:
    """Maps the 80 local bins to MPEG-7's 150: the local bins, 5 global ones, and those of 13 groups of four regions."""
    regions = np.eye(16).reshape(4, 4, 16)
    squares = [regions[y : y + 2, x : x + 2].mean(axis=(0, 1)) for y, x in ((0, 0), (0, 2), (2, 0), (2, 2), (1, 1))]
    groups = np.vstack([np.eye(16), np.full(16, 5 / 16), regions.mean(axis=0), regions.mean(axis=1), *squares])
    return np.kron(groups, np.eye(5)).T


_POOLING_MATRIX = _build_pooling_matrix()


def describe(image: Image) -> NDArray[np.uint8]:
    """80 values from 0 to 7, at index 5 × region + edge type."""
    height, width = image.shape[:2]
    cell_size = max(1, int(math.sqrt(width * height / _TARGET_BLOCK_COUNT) / 2))  # A block is 2 × 2 cells.
    row_edges, column_edges = (cell_size * np.arange(length // (2 * cell_size) * 2 + 1) for length in (height, width))
    cell_sums = compute_box_sums(compute_mpeg7_luma(compute_mpeg7_brightness(image)), row_edges, column_edges)
    edge_types = _classify_edges(cell_sums * (1 / cell_size**2))
    regions = 4 * (4 * row_edges[:-1:2, None] // height) + 4 * column_edges[:-1:2] // width
    type_counts = np.bincount((6 * regions + edge_types).ravel(), minlength=16 * 6).reshape(16, 6)
    block_counts = type_counts.sum(axis=1, keepdims=True)
    fractions = np.where(block_counts, type_counts[:, :_NO_EDGE] / block_counts.clip(1), 1)
    return (fractions[:, :, None] > (_LEVELS[:, :-1] + _LEVELS[:, 1:]) / 2).sum(axis=2, dtype=np.uint8).ravel()


def distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The distance that MPEG-7 recommends."""
    return np.abs((_dequantize(gallery) - _dequantize(query)) @ _POOLING_MATRIX).sum(axis=1)


def compute_lire_distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """LIRE's distance, in which the top left region has a weight of five."""
    return (
        compute_l1_distances(_dequantize(query), _dequantize(gallery))
        + compute_l1_distances(query, gallery)
        + 4 * compute_l1_distances(query[:5], gallery[:, :5])
    )


def _classify_edges(cell_means: np.ndarray) -> np.ndarray:
    top_left, top_right = cell_means[::2, ::2], cell_means[::2, 1::2]
    bottom_left, bottom_right = cell_means[1::2, ::2], cell_means[1::2, 1::2]
    sqrt_2 = math.sqrt(2)
    strengths = np.abs(
        [
            top_left - top_right + bottom_left - bottom_right,
            top_left + top_right - bottom_left - bottom_right,
            sqrt_2 * top_left - sqrt_2 * bottom_right,
            sqrt_2 * top_right - sqrt_2 * bottom_left,
            2 * (top_left - top_right - bottom_left + bottom_right),
        ]
    )
    return np.where(strengths.max(axis=0) >= _MIN_EDGE_STRENGTH, strengths.argmax(axis=0), _NO_EDGE)


def _dequantize(descriptors: np.ndarray) -> np.ndarray:
    return _LEVELS.take(8 * (np.arange(BIN_COUNT) % 5) + descriptors.astype(int))
