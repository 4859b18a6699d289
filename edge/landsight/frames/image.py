"""The image type and its basic operations.

A frame is an upright, uncropped `Image` whose long side is `FRAME_LONG_SIDE` pixels.
"""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from landsight.errors import PictureError

Image = NDArray[np.uint8]
"""Height × width × 3, in OpenCV's BGR order."""

FRAME_LONG_SIDE = 240

_MAX_BILINEAR_REDUCTION = 1.7
"""Below this factor, bilinear sampling has negligible aliasing and is ten times as fast as area averaging."""
_ROTATION_CODES = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def resize(image: Image, width: int, height: int) -> Image:
    if image.shape[:2] == (height, width):
        return image
    is_bilinear = image.shape[1] < _MAX_BILINEAR_REDUCTION * width and image.shape[0] < _MAX_BILINEAR_REDUCTION * height
    interpolation = cv2.INTER_LINEAR if is_bilinear else cv2.INTER_AREA
    return np.asarray(cv2.resize(image, (width, height), interpolation=interpolation), np.uint8)


def scale_to_long_side(image: Image, long_side: int) -> Image:
    """Enlarge or reduce `image` to `long_side` pixels, preserving its aspect ratio."""
    height, width = image.shape[:2]
    scale = long_side / max(height, width)
    return resize(image, max(1, round(width * scale)), max(1, round(height * scale)))


def shrink_to_long_side(image: Image, long_side: int) -> Image:
    """Like `scale_to_long_side`, but never enlarges."""
    return scale_to_long_side(image, long_side) if max(image.shape[:2]) > long_side else image


def rotate_image(image: Image, degrees: int) -> Image:
    """Rotate clockwise. `degrees` is 0, 90, 180 or 270."""
    return np.asarray(cv2.rotate(image, _ROTATION_CODES[degrees]), np.uint8) if degrees else image


def convert_to_gray(image: Image) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def convert_array_to_bgr(array: np.ndarray) -> Image:
    """Validate a grayscale, BGR or BGRX `array`, and return it as a contiguous `Image`."""
    channel_count = array.shape[2] if array.ndim == 3 else 1
    if array.dtype != np.uint8 or array.ndim not in (2, 3) or channel_count not in (1, 3, 4) or array.size == 0:
        raise PictureError(
            f"An array of shape {array.shape} and type {array.dtype} is not an image. "
            "Pass uint8 pixels as height × width × 3, in BGR order."
        )
    if channel_count == 3:
        return np.ascontiguousarray(array)
    return np.asarray(cv2.cvtColor(array, cv2.COLOR_GRAY2BGR if channel_count == 1 else cv2.COLOR_BGRA2BGR), np.uint8)
