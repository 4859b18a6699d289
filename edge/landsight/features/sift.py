"""SIFT keypoints (Lowe, IJCV 2004), from OpenCV."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from landsight.features.keypoints import Keypoints
from landsight.frames.image import Image, convert_to_gray

DESCRIPTOR_LENGTH = 128


def describe(image: Image) -> Keypoints:
    points, descriptors = cv2.SIFT.create().detectAndCompute(convert_to_gray(image), None)
    return build_keypoints(points, descriptors if points else np.empty((0, DESCRIPTOR_LENGTH)))


def build_keypoints(points: Sequence[cv2.KeyPoint], descriptors: np.ndarray) -> Keypoints:
    """OpenCV's `descriptors` hold integers from 0 to 255. Subtracting 128 fits them in int8 and preserves distances."""
    xy = np.asarray(cv2.KeyPoint.convert(points), np.float32).reshape(-1, 2)
    return Keypoints(xy, (descriptors - 128).astype(np.int8))
