"""C-color-SIFT (Burghouts and Geusebroek, CVIU 2009), approximated by SIFT on three opponent channels.

Keypoints are detected on intensity. The two color channels are divided by it, which makes them invariant to shading.
"""

from __future__ import annotations

import cv2
import numpy as np

from landsight.features import sift
from landsight.features.keypoints import Keypoints
from landsight.frames.image import Image

# Rows: intensity, yellow−blue, red−green.
_BGR_TO_OPPONENT = np.array([[0.27, 0.63, 0.06], [-0.35, 0.04, 0.30], [0.17, -0.60, 0.34]])
_MIN_INTENSITY = 8  # Below it, the ratios are mostly noise.
_UPSAMPLED_OCTAVE = 0xFF


def describe(image: Image) -> Keypoints:
    intensity, *color_channels = cv2.split(cv2.transform(image.astype(np.float32), _BGR_TO_OPPONENT))
    detector = cv2.SIFT.create()
    points, intensity_descriptors = detector.detectAndCompute(intensity.round().astype(np.uint8), None)
    if not points:
        return sift.build_keypoints(points, np.empty((0, 3 * sift.DESCRIPTOR_LENGTH)))
    ratios = [(128 + 128 * channel / intensity.clip(_MIN_INTENSITY)).round().clip(0, 255) for channel in color_channels]
    color_points = [_move_to_base_octave(point) for point in points]
    color_descriptors = [detector.compute(ratio.astype(np.uint8), color_points)[1] for ratio in ratios]
    return sift.build_keypoints(points, np.hstack([intensity_descriptors, *color_descriptors]))


def _move_to_base_octave(point: cv2.KeyPoint) -> cv2.KeyPoint:
    """Stop SIFT from upsampling the color channels: that would take most of its time, and JPEG has subsampled them."""
    x, y = point.pt
    return cv2.KeyPoint(x, y, point.size, point.angle) if point.octave & 0xFF == _UPSAMPLED_OCTAVE else point
