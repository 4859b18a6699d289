"""ORB keypoints (Rublee, Rabaud, Konolige and Bradski, ICCV 2011), from OpenCV."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from landsight.features.keypoints import Keypoints
from landsight.frames.image import Image, convert_to_gray

DESCRIPTOR_BYTES = 32

_NO_KEYPOINTS = Keypoints(np.empty((0, 2), np.float32), np.empty((0, DESCRIPTOR_BYTES), np.uint8))
_MARGIN = 10


def describe(image: Image, max_keypoint_count: int = 500) -> Keypoints:
    """ORB as published: rotation-invariant descriptors over a scale pyramid."""
    if min(image.shape[:2]) <= 2 * _MARGIN:
        return _NO_KEYPOINTS
    return _build_keypoints(*cv2.ORB.create(max_keypoint_count).detectAndCompute(convert_to_gray(image), None))


def extract_upright_keypoints(gray: np.ndarray, max_keypoint_count: int) -> Keypoints:
    """Unrotated, single-scale ORB at Shi-Tomasi corners: more discriminative than `describe`, and twice as fast."""
    interior = gray[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    if not interior.size:
        return _NO_KEYPOINTS
    corners = cv2.goodFeaturesToTrack(interior, max_keypoint_count, qualityLevel=0.001, minDistance=3)
    if corners is None:
        return _NO_KEYPOINTS
    points = cv2.KeyPoint.convert(corners.reshape(-1, 2) + _MARGIN)  # type: ignore[call-overload]
    return _build_keypoints(*cv2.ORB.create(nlevels=1, edgeThreshold=_MARGIN).compute(gray, points))


def _build_keypoints(points: Sequence[cv2.KeyPoint], descriptors: np.ndarray) -> Keypoints:
    return Keypoints(np.asarray(cv2.KeyPoint.convert(points), np.float32), descriptors) if points else _NO_KEYPOINTS
