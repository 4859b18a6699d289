"""MPEG-7 Scalable Color: the Haar transform of an HSV histogram. Identical to LIRE's with 256 coefficients."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from landsight.features.color_spaces import compute_hsv_terms
from landsight.features.distances import compute_l1_distances
from landsight.frames.image import Image

_AMPLITUDE_THRESHOLDS = (1, 3, 10, 22, 41, 67, 102, 145, 198, 262, 336, 422, 520, 630, 753)
# The axis of each Haar step in an array over (value, saturation, hue).
_HAAR_AXES = (2, 1, 0, 2, 1, 0, 2, 2)
_OFFSETS = np.ravel(
    [
        [217, -71, -27, -54, -8, -14, -22, -29, -6, -13, -11, -22, -9, -14, -19, -22],
        [0, -1, 0, -2, 1, -5, 0, 0, 2, -2, -2, 0, 3, -5, -1, 4],
        [0, 0, 0, -1, 0, 0, -1, -2, -1, -1, -1, -3, -1, -2, -4, -5],
        [-1, 0, -2, -2, -2, -3, -3, 0, 0, 0, 0, 2, -1, 0, 3, 3],
        [0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -2, -1, -2, -2, -2, -1],
        [0, 0, 0, -1, 0, 0, -1, -1, -2, -1, -2, -1, -3, -3, -2, 0],
        [0, 0, 0, -1, 0, 0, -2, -2, -2, -2, -2, -1, -3, -3, -1, 0],
        [1, 0, 0, -1, 0, 0, -1, 0, -1, -1, -1, 0, -1, 0, 1, -1],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 0, 0, -1, 1, 0, 0, 0, 0, 0, 0, -1, 0],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1],
        [0, 0, 0, 1, 0, 0, -1, 2, 0, 0, 0, 0, 0, 0, -1, 1],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, -1, 1],
        [0, 0, -1, 1, 0, -1, -1, 2, 0, 0, 0, 0, 0, -1, 0, 1],
        [1, 0, -1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 1],
        [0, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0, 0, 0, -1, 0, -1],
    ]
)
_LIMITS = np.ravel(
    [
        [255, 255, 127, 255, 63, 63, 63, 127, 31, 63, 31, 63, 63, 63, 63, 63],
        [7, 15, 3, 31, 15, 31, 15, 63, 15, 31, 15, 63, 15, 31, 31, 63],
        [3, 3, 3, 15, 3, 3, 15, 15, 15, 7, 15, 15, 15, 15, 15, 15],
        [15, 3, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 31, 15],
        [1, 1, 3, 7, 1, 1, 3, 7, 7, 7, 15, 15, 15, 15, 15, 15],
        [3, 1, 3, 7, 1, 3, 7, 15, 15, 7, 15, 15, 15, 15, 15, 15],
        [3, 3, 3, 7, 3, 3, 15, 15, 15, 7, 15, 15, 15, 15, 15, 15],
        [7, 3, 7, 7, 3, 7, 7, 7, 7, 3, 7, 7, 15, 15, 15, 15],
        [1, 1, 3, 3, 1, 1, 3, 3, 1, 1, 3, 7, 1, 1, 3, 3],
        [3, 1, 3, 7, 1, 3, 7, 7, 3, 3, 3, 7, 3, 3, 7, 7],
        [3, 1, 3, 3, 1, 1, 3, 3, 3, 1, 3, 7, 1, 3, 7, 7],
        [3, 1, 3, 15, 3, 3, 15, 15, 3, 3, 3, 7, 3, 3, 7, 15],
        [3, 1, 3, 3, 1, 3, 7, 7, 3, 1, 3, 7, 3, 3, 15, 15],
        [3, 1, 3, 15, 3, 7, 15, 15, 3, 3, 3, 7, 3, 3, 7, 7],
        [3, 1, 3, 3, 3, 3, 3, 7, 3, 1, 3, 7, 3, 3, 7, 7],
        [3, 1, 3, 7, 3, 3, 7, 7, 3, 3, 3, 3, 3, 3, 3, 7],
    ]
)


def _build_coarse_to_fine_order() -> np.ndarray:
    value, saturation, hue = np.indices((4, 4, 16)).reshape(3, -1)
    return np.lexsort([np.max([4 * (hue % 2), 3 * (saturation % 2), 2 * (value % 2), hue // 2 % 2], axis=0)])


_COEFFICIENT_ORDER = _build_coarse_to_fine_order()


def describe(image: Image, coefficient_count: int = 64) -> NDArray[np.int16]:
    """The first `coefficient_count` of 256 coefficients."""
    scaled_histogram = np.floor(2047 * _compute_histogram(image) + 0.49999)
    amplitudes = np.searchsorted(_AMPLITUDE_THRESHOLDS, scaled_histogram, side="right")
    coefficients = _apply_haar_transform(amplitudes.reshape(4, 4, 16)).ravel()[_COEFFICIENT_ORDER]
    return (coefficients - _OFFSETS).clip(-_LIMITS, _LIMITS)[:coefficient_count].astype(np.int16)


distances = compute_l1_distances


def _compute_histogram(image: Image) -> np.ndarray:
    value, chroma, hue_numerator = compute_hsv_terms(image)
    # Pure red belongs to the last hue bin, not the first.
    hue_bins = np.where(hue_numerator, 255 * hue_numerator, 255 * 6 * chroma) // (96 * chroma).clip(1)
    bins = hue_bins + 16 * (255 * chroma // (64 * value).clip(1)) + 64 * (value >> 6)
    return np.bincount(bins.ravel(), minlength=256) / bins.size


def _apply_haar_transform(amplitudes: np.ndarray) -> np.ndarray:
    """Transform `amplitudes` in place. Each step operates on the sums of the previous one."""
    sums = amplitudes
    for axis in _HAAR_AXES:
        swapped = sums.swapaxes(0, axis)
        swapped[::2], swapped[1::2] = swapped[::2] + swapped[1::2], swapped[1::2] - swapped[::2]
        sums = swapped[::2].swapaxes(0, axis)
    return amplitudes
