"""Detects whether a frame differs from earlier ones, at a small fraction of the cost of recognition."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from landsight.frames.image import Image

_SAMPLE_GRID_SIZE = (160, 120)
_THUMBNAIL_SIZE = (40, 30)
"""Each cell averages 64 pixels, which reduces sensor noise to an eighth."""
_MIN_CELL_THRESHOLD, _MAX_CELL_THRESHOLD = 4, 12
"""Bounds of the difference, in grey levels, at which a cell counts as changed. It grows with the scene's contrast."""
_CHANGED_CELL_FRACTION = 0.004
_SHARPNESS_CHANGE_FRACTION = 0.1
_REFRESH_INTERVAL_FRAME_COUNT = 300
"""A static scene is reported as changed this often, in case a change was below the thresholds."""


class ChangeDetector:
    """Compares with the last changed image, not the previous one, so that a slow pan or fading light accumulates."""

    def __init__(self) -> None:
        self._reference: _Thumbnail | None = None
        self._frames_since_change = 0

    def detect_change(self, image: Image) -> bool:
        """Whether `image` differs from the reference. If so, it becomes the reference."""
        thumbnail = _create_thumbnail(image)
        self._frames_since_change += 1
        if (
            self._reference is not None
            and self._frames_since_change < _REFRESH_INTERVAL_FRAME_COUNT
            and not thumbnail.is_different_from(self._reference)
        ):
            return False
        self._reference, self._frames_since_change = thumbnail, 0
        return True


@dataclass(frozen=True)
class _Thumbnail:
    cells: np.ndarray
    sharpness: float
    """The RMS of the Laplacian. A change of focus alters it, but hardly alters `cells`."""

    def is_different_from(self, reference: _Thumbnail) -> bool:
        if abs(self.sharpness - reference.sharpness) > _SHARPNESS_CHANGE_FRACTION * reference.sharpness + 0.1:
            return True
        contrast = float(cv2.meanStdDev(reference.cells)[1].max())
        threshold = min(max(contrast / 4, _MIN_CELL_THRESHOLD), _MAX_CELL_THRESHOLD)
        changed_count = np.count_nonzero(cv2.absdiff(self.cells, reference.cells) > threshold)
        return bool(changed_count > _CHANGED_CELL_FRACTION * self.cells.size)


def _create_thumbnail(image: Image) -> _Thumbnail:
    # Bilinear sampling reads a fixed number of pixels, whatever the size of `image`.
    samples = cv2.resize(image, _SAMPLE_GRID_SIZE, interpolation=cv2.INTER_LINEAR)
    gray = cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY)
    sharpness = cv2.norm(cv2.Laplacian(gray, cv2.CV_16S), cv2.NORM_L2) / gray.size**0.5
    # OpenCV has a fast path for area interpolation by a factor of 2.
    half_size_samples = cv2.resize(samples, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return _Thumbnail(cv2.resize(half_size_samples, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), sharpness)
