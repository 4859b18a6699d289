"""SURF's Fast-Hessian blob detector, which applies box filters to an integral image."""

from __future__ import annotations

import cv2
import numpy as np

MARGIN = 100
"""The padding, in pixels, that the largest filter needs around the image."""

_OCTAVE_COUNT = 4
_RESPONSE_THRESHOLD = 0.0004
_MAX_KEYPOINT_COUNT = 2000
_MAX_DENSE_LONG_SIDE = 360  # Larger images are sampled at every second pixel.


def detect_blobs(integral: np.ndarray) -> np.ndarray:
    """Rows of x, y, scale and the sign of the Laplacian, in descending order of response."""
    image_shape = np.array(integral.shape) - 2 * MARGIN - 1
    base_stride = 1 if image_shape.max() <= _MAX_DENSE_LONG_SIDE else 2
    blobs_by_octave = [np.empty((0, 5))]
    for octave in range(_OCTAVE_COUNT):
        filter_sizes = 3 + 6 * 2**octave * np.arange(1, 5)
        if filter_sizes[-1] <= image_shape.min():
            blobs_by_octave.append(_detect_blobs_in_octave(integral, filter_sizes, base_stride * 2**octave))
    blobs = np.concatenate(blobs_by_octave)
    return blobs[np.argsort(-blobs[:, -1], kind="stable")[:_MAX_KEYPOINT_COUNT], :-1]


def _detect_blobs_in_octave(integral: np.ndarray, filter_sizes: np.ndarray, stride: int) -> np.ndarray:
    layers = [_compute_hessian(integral, int(filter_size), stride) for filter_size in filter_sizes]
    responses, traces = (np.array(maps) for maps in zip(*layers, strict=True))
    peaks = _find_peaks(responses)
    offsets = _compute_subpixel_offsets(responses, peaks)
    is_stable = (np.abs(offsets) <= 0.5).all(axis=1)
    layer, y, x = (peaks + offsets)[is_stable].T
    peak_indices = tuple(peaks[is_stable].T)
    scale = 1.2 / 9 * (filter_sizes[0] + layer * (filter_sizes[1] - filter_sizes[0]))
    return np.column_stack([x * stride, y * stride, scale, np.sign(traces[peak_indices]), responses[peak_indices]])


def _compute_hessian(integral: np.ndarray, filter_size: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The determinant, for intensities from 0 to 1, and the unscaled trace, at every `stride`th pixel."""

    def shift_integral(y: int, x: int) -> np.ndarray:
        return integral[MARGIN + y : y - MARGIN - 1 : stride, MARGIN + x : x - MARGIN - 1 : stride]

    def sum_box(top: int, bottom: int, left: int, right: int) -> np.ndarray:
        return (
            shift_integral(bottom + 1, right + 1)
            - shift_integral(top, right + 1)
            - shift_integral(bottom + 1, left)
            + shift_integral(top, left)
        )

    # Inclusive ranges of offsets from the filter's center.
    lobe_size = filter_size // 3
    all_lobes = -(filter_size // 2), filter_size // 2
    center_lobe = -(lobe_size // 2), lobe_size // 2
    transverse = 1 - lobe_size, lobe_size - 1
    negative, positive = (-lobe_size, -1), (1, lobe_size)
    yy = sum_box(*all_lobes, *transverse) - 3 * sum_box(*center_lobe, *transverse)
    xx = sum_box(*transverse, *all_lobes) - 3 * sum_box(*transverse, *center_lobe)
    xy = (
        sum_box(*negative, *negative)
        + sum_box(*positive, *positive)
        - sum_box(*negative, *positive)
        - sum_box(*positive, *negative)
    )
    determinant = xx.astype(np.float32) * yy.astype(np.float32) - (0.9 * xy.astype(np.float32)) ** 2
    return determinant * np.float32((255 * filter_size**2) ** -2), xx + yy


def _find_peaks(responses: np.ndarray) -> np.ndarray:
    """Rows of layer, y and x at which `responses` is the maximum of its 3 × 3 × 3 neighborhood."""
    dilated = np.array([cv2.dilate(layer, np.ones((3, 3), np.uint8)) for layer in responses])
    local_maxima = np.maximum(dilated[:-2], dilated[1:-1])
    local_maxima = np.maximum(local_maxima, dilated[2:]).clip(_RESPONSE_THRESHOLD)
    is_peak = (responses[1:-1] == local_maxima)[:, 1:-1, 1:-1]
    return np.column_stack(np.unravel_index(np.flatnonzero(is_peak), is_peak.shape)) + 1


def _compute_subpixel_offsets(responses: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """One Newton step from each of `peaks` to the maximum of a quadratic fit, or infinity if the fit has no maximum."""

    def sample_responses(offset: np.ndarray) -> np.ndarray:
        return responses[tuple((peaks + offset).T)].astype(float)

    axes = np.eye(3, dtype=int)
    center = sample_responses(0 * axes[0])
    gradient = np.column_stack([(sample_responses(axis) - sample_responses(-axis)) / 2 for axis in axes])
    hessian = np.empty((len(peaks), 3, 3))
    for i, axis_i in enumerate(axes):
        hessian[:, i, i] = sample_responses(axis_i) + sample_responses(-axis_i) - 2 * center
        for j, axis_j in enumerate(axes[:i]):
            mixed_difference = (
                sample_responses(axis_i + axis_j)
                - sample_responses(axis_i - axis_j)
                - sample_responses(axis_j - axis_i)
                + sample_responses(-axis_i - axis_j)
            )
            hessian[:, i, j] = hessian[:, j, i] = mixed_difference / 4
    has_maximum = np.linalg.det(hessian) < 0
    offsets = np.full((len(peaks), 3), np.inf)
    offsets[has_maximum] = -np.linalg.solve(hessian[has_maximum], gradient[has_maximum, :, None])[..., 0]
    return offsets
