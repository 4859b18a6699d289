"""MPEG-7 Color Structure: for each color, the fraction of 8 × 8 windows that contain it."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from landsight.features.color_spaces import compute_hsv_terms
from landsight.features.distances import compute_l1_distances
from landsight.frames.image import Image

_WINDOW_SIZE = 8
# The HMMD color space is divided into five subspaces by chroma (its "diff" axis), listed in descending order.
_SUBSPACE_MIN_CHROMAS = np.array([110, 60, 20, 6, 0])
# By bin count, the numbers of hue levels and of lightness ("sum") levels in each subspace.
_LEVEL_COUNTS = {
    256: np.array([(16, 4), (16, 4), (16, 4), (4, 8), (1, 32)]),
    128: np.array([(8, 4), (8, 4), (8, 4), (4, 4), (1, 16)]),
    64: np.array([(8, 1), (8, 2), (4, 4), (4, 4), (1, 8)]),
}
# Piecewise linear, as (inputs, outputs) at its breakpoints.
_AMPLITUDE_QUANTIZER = ((0, 0.037, 0.08, 0.195, 0.32, 1), (1, 26, 46, 81, 116, 256))
_COLOR_BITMASKS = np.packbits(np.eye(256, dtype=np.uint8), axis=1).view(np.uint64)
_BITS_BY_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(float)


def _build_subspace_table() -> np.ndarray:
    """For each chroma, a column of its subspace's minimum chroma, hue count, lightness count and first bin."""
    bin_counts = _LEVEL_COUNTS[256].prod(axis=1)
    subspaces = np.array([_SUBSPACE_MIN_CHROMAS, *_LEVEL_COUNTS[256].T, bin_counts.cumsum() - bin_counts], np.int32)
    return subspaces[:, (np.arange(256)[:, None] < _SUBSPACE_MIN_CHROMAS).sum(axis=1)]


_SUBSPACES_BY_CHROMA = _build_subspace_table()


def describe(image: Image, bin_count: int = 256) -> NDArray[np.uint8]:
    """One 8-bit value per color. `bin_count` is 256, 128 or 64."""
    height, width = image.shape[:2]
    stride = 2 ** max(0, math.floor(math.log2(width * height) / 2 - 7.5))
    fractions = _compute_window_fractions(_quantize_colors(image[::stride, ::stride]))
    fractions = np.bincount(_build_bin_mapping(bin_count), fractions)
    return np.where(fractions > 0, np.interp(fractions, *_AMPLITUDE_QUANTIZER).clip(max=255), 0).astype(np.uint8)


distances = compute_l1_distances


def _quantize_colors(image: Image) -> np.ndarray:
    value, chroma, hue_numerator = compute_hsv_terms(image)
    hue = ((120 * hue_numerator + chroma) // (2 * chroma).clip(1)) % 360
    min_chroma, hue_count, lightness_count, first_bin = (row.take(chroma) for row in _SUBSPACES_BY_CHROMA)
    lightness = value - chroma // 2
    return (
        first_bin
        + hue * hue_count // 360 * lightness_count
        + np.minimum(lightness_count - 1, (2 * lightness - min_chroma) * lightness_count // (510 - 2 * min_chroma))
    )


def _compute_window_fractions(colors: np.ndarray) -> np.ndarray:
    # An image smaller than the window is padded so that it contains one.
    colors = np.pad(colors, [(0, max(0, _WINDOW_SIZE - length)) for length in colors.shape], mode="edge")
    bitmasks = _COLOR_BITMASKS.take(colors, axis=0)
    for shift in (1, 2, 4):
        bitmasks = bitmasks[shift:] | bitmasks[:-shift]
        bitmasks = bitmasks[:, shift:] | bitmasks[:, :-shift]
    # A histogram of each byte is much faster than unpacking the bits.
    mask_bytes = bitmasks.view(np.uint8)
    counts = np.array([cv2.calcHist([mask_bytes], [index], None, [256], [0, 256]).ravel() for index in range(32)])
    return (counts @ _BITS_BY_BYTE).ravel() / mask_bytes[..., 0].size


def _build_bin_mapping(bin_count: int) -> np.ndarray:
    """For each of the 256 colors, its index among `bin_count` bins."""
    bin_indices, first_bin = [], 0
    for fine_counts, (hue_count, lightness_count) in zip(_LEVEL_COUNTS[256], _LEVEL_COUNTS[bin_count], strict=True):
        fine_hue_count, fine_lightness_count = fine_counts
        hue, lightness = np.indices((fine_hue_count, fine_lightness_count)).reshape(2, -1)
        bin_indices.append(
            first_bin
            + hue * hue_count // fine_hue_count * lightness_count
            + lightness * lightness_count // fine_lightness_count
        )
        first_bin += hue_count * lightness_count
    return np.concatenate(bin_indices)
