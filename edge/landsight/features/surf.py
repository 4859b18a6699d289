"""SURF-64 (Bay, Ess, Tuytelaars and Van Gool, CVIU 2008). It may be under patent, so it is never a default.

Positions and gradients are complex numbers, x + iy, so that a rotation is a multiplication.
"""

from __future__ import annotations

import cv2
import numpy as np

from landsight.features.keypoints import Keypoints
from landsight.features.surf_detector import MARGIN, detect_blobs
from landsight.frames.image import Image, convert_to_gray

_ANGLE_BIN_COUNT = 72
_BINS_PER_SECTOR = _ANGLE_BIN_COUNT // 6
_INT8_SCALE = 127


def _build_lattice(coordinates: np.ndarray) -> np.ndarray:
    return (coordinates + 1j * coordinates[:, None]).astype(np.complex64)


def _compute_gaussian_weights(points: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-(np.abs(points) ** 2) / (2 * sigma**2))


_ORIENTATION_SAMPLES = np.array([point for point in _build_lattice(np.arange(-6, 7)).flat if abs(point) <= 6])
_DESCRIPTOR_SAMPLES = _build_lattice(np.arange(20) - 9.5).ravel()
# Each sample's weight in the 4 × 4 subregions. As in SIFT, σ is half the window's width: the published σ of 3.3
# gives the outer twelve subregions almost no weight, and nine times as many false matches.
_AXIS_MEMBERSHIPS = np.eye(4).repeat(5, axis=0)
_SUBREGION_WEIGHTS = (
    np.kron(_AXIS_MEMBERSHIPS, _AXIS_MEMBERSHIPS) * _compute_gaussian_weights(_DESCRIPTOR_SAMPLES, 10)[:, None]
).astype(np.float32)
_SECTOR_MEMBERSHIPS = (
    (np.arange(_ANGLE_BIN_COUNT)[:, None] - np.arange(_ANGLE_BIN_COUNT)) % _ANGLE_BIN_COUNT < _BINS_PER_SECTOR
).astype(np.float32)


def describe(image: Image) -> Keypoints:
    """A descriptor is a 64-value unit vector in int8, then ±127, which prevents light blobs from matching dark ones."""
    integral = cv2.integral(np.pad(convert_to_gray(image), MARGIN, "edge"))
    x, y, scales, signs = detect_blobs(integral).astype(np.float32).T[:, :, None]
    centers = x + 1j * y
    rotations = _compute_orientations(
        _compute_gradients(integral, centers + scales * _ORIENTATION_SAMPLES, 4 * scales)
        * _compute_gaussian_weights(_ORIENTATION_SAMPLES, 2)
    )
    gradients = _compute_gradients(integral, centers + scales * rotations * _DESCRIPTOR_SAMPLES, 2 * scales)
    gradients *= rotations.conj()
    components = np.array([gradients.real, gradients.imag])
    sums = np.concatenate([components @ _SUBREGION_WEIGHTS, np.abs(components) @ _SUBREGION_WEIGHTS])
    vectors = sums.transpose(1, 2, 0).reshape(-1, 64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return Keypoints(np.hstack([x, y]), np.rint(_INT8_SCALE * np.hstack([vectors, signs])).astype(np.int8))


def _compute_gradients(integral: np.ndarray, points: np.ndarray, filter_sizes: np.ndarray) -> np.ndarray:
    """Haar responses, dx + i·dy. `points` and `filter_sizes` have one row per keypoint."""
    height, width = integral.shape
    # Offsets of half a filter in the flattened integral image.
    x_offset = np.rint(filter_sizes / 2).clip(1).astype(np.intp)
    y_offset = x_offset * width
    # A filter is centered on the pixel corner nearest to its point. Clipping is harmless: the padding repeats the edge.
    x = (points.real + MARGIN + 1).clip(MARGIN // 2, width - MARGIN // 2).astype(np.intp)
    y = (points.imag + MARGIN + 1).clip(MARGIN // 2, height - MARGIN // 2).astype(np.intp)
    centers = y * width + x

    def sample_integral(offset: np.ndarray) -> np.ndarray:
        return integral.take(centers + offset)

    diagonal = sample_integral(y_offset + x_offset) - sample_integral(-y_offset - x_offset)
    antidiagonal = sample_integral(y_offset - x_offset) - sample_integral(x_offset - y_offset)
    gradients = np.empty(points.shape, np.complex64)
    gradients.real = diagonal + antidiagonal - 2 * (sample_integral(y_offset) - sample_integral(-y_offset))
    gradients.imag = diagonal - antidiagonal - 2 * (sample_integral(x_offset) - sample_integral(-x_offset))
    return gradients


def _compute_orientations(gradients: np.ndarray) -> np.ndarray:
    """For each row of `gradients`, the direction of the largest sum over a 60° sector, as a unit complex number."""
    rows = np.arange(len(gradients))[:, None]
    angle_bins = np.floor(np.angle(gradients) * (_ANGLE_BIN_COUNT / (2 * np.pi))).astype(np.intp) % _ANGLE_BIN_COUNT
    flat_bins, flat_bin_count = (rows * _ANGLE_BIN_COUNT + angle_bins).ravel(), len(gradients) * _ANGLE_BIN_COUNT
    dx, dy = (
        np.bincount(flat_bins, component.ravel(), flat_bin_count).reshape(-1, _ANGLE_BIN_COUNT).astype(np.float32)
        @ _SECTOR_MEMBERSHIPS
        for component in (gradients.real, gradients.imag)
    )
    best_sectors = rows, (dx**2 + dy**2).argmax(axis=1, keepdims=True)
    return np.exp(1j * np.arctan2(dy[best_sectors], dx[best_sectors]))
