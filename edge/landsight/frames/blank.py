"""Detection of frames without content: black, white, sensor noise or a covered lens.

The test compares local contrast at two scales. From fine to coarse cells, averaging leaves noise a third of its
contrast, and a real scene nearly all of it.
"""

from __future__ import annotations

import cv2
import numpy as np

from landsight.frames.image import Image, resize

_FINE_CELL_SIZE, _COARSE_CELL_SIZE = 4, 12
_MIN_SHORT_SIDE = 6 * _COARSE_CELL_SIZE
_MIN_SCENE_CONTRAST = 0.8
_MIN_SCENE_COARSE_TO_FINE_RATIO = 0.5
_MIN_PATTERN_CONTRAST = 5
_MIN_NOISE_COARSE_TO_FINE_RATIO = 0.15
_MAX_NOISE_FINE_TO_PIXEL_RATIO = 1.4


def is_blank(frame: Image) -> bool:
    if min(frame.shape[:2]) < _MIN_SHORT_SIDE:
        frame = resize(frame, max(frame.shape[1], _MIN_SHORT_SIDE), max(frame.shape[0], _MIN_SHORT_SIDE))
    height, width = (length - length % _COARSE_CELL_SIZE for length in frame.shape[:2])
    fine_cells = _average_cells(_average_cells(frame[:height, :width], 2), _FINE_CELL_SIZE // 2).astype(np.float32)
    coarse_contrast = _compute_contrast(_average_cells(fine_cells, _COARSE_CELL_SIZE // _FINE_CELL_SIZE))
    fine_contrast = _compute_contrast(fine_cells)
    if coarse_contrast > max(_MIN_SCENE_CONTRAST, _MIN_SCENE_COARSE_TO_FINE_RATIO * fine_contrast):
        return False
    if fine_contrast < _MIN_PATTERN_CONTRAST:
        return True
    # A high-contrast, high-frequency pattern also loses its contrast in coarse cells. Unlike noise, it either loses
    # nearly all of it, or retains it in fine cells.
    if coarse_contrast < _MIN_NOISE_COARSE_TO_FINE_RATIO * fine_contrast:
        return False
    return fine_contrast < _MAX_NOISE_FINE_TO_PIXEL_RATIO * _compute_contrast(frame.astype(np.float32))


def _average_cells(image: np.ndarray, cell_size: int) -> np.ndarray:
    return cv2.resize(image, None, fx=1 / cell_size, fy=1 / cell_size, interpolation=cv2.INTER_AREA)


def _compute_contrast(cells: np.ndarray) -> float:
    """The 99th percentile of the magnitude of the high-pass filtered `cells`. It is 0 for a smooth gradient."""
    for _ in range(2):  # One pass would leave the gradient's curvature.
        cells = (cells - cv2.blur(cells, (3, 3)))[1:-1, 1:-1]
    magnitudes = np.abs(cells).ravel()
    rank = len(magnitudes) * 99 // 100
    return float(np.partition(magnitudes, rank)[rank])
