"""The augmentations under which each photo is enrolled: unchanged, grayscale, zoomed out, rotated and cropped."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from landsight.frames.image import Image, convert_to_gray

_PADDING_COLOR = (160, 165, 170)
_ROTATION_ZOOM = 1.1


def crop_window(image: Image, size_fraction: float, x_position: float, y_position: float) -> Image:
    """Crop `size_fraction` of the width and height. The positions run from 0 (left, top) to 1 (right, bottom)."""
    height, width = image.shape[:2]
    top, left = int(height * (1 - size_fraction) * y_position), int(width * (1 - size_fraction) * x_position)
    crop_height, crop_width = max(1, round(height * size_fraction)), max(1, round(width * size_fraction))
    return image[top : top + crop_height, left : left + crop_width]


def _pad_image(image: Image, margin_fraction: float) -> Image:
    vertical, horizontal = (round(length * margin_fraction) for length in image.shape[:2])
    return np.asarray(
        cv2.copyMakeBorder(image, vertical, vertical, horizontal, horizontal, cv2.BORDER_CONSTANT, value=_PADDING_COLOR)
    )


def _rotate_and_zoom(image: Image, degrees: float) -> Image:
    height, width = image.shape[:2]
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, _ROTATION_ZOOM)
    return np.asarray(cv2.warpAffine(image, rotation, (width, height), borderMode=cv2.BORDER_REPLICATE))


def _equalize_grayscale(image: Image) -> Image:
    equalized = cv2.createCLAHE(3, (4, 4)).apply(convert_to_gray(image))
    return np.asarray(cv2.cvtColor(equalized, cv2.COLOR_GRAY2BGR))


AUGMENTATIONS: tuple[Callable[[Image], Image], ...] = (
    lambda image: image,
    _equalize_grayscale,
    *(partial(_pad_image, margin_fraction=fraction) for fraction in (0.18, 0.45)),
    *(partial(_rotate_and_zoom, degrees=degrees) for degrees in (-17, 17)),
    partial(crop_window, size_fraction=0.72, x_position=0.5, y_position=0.5),
    partial(crop_window, size_fraction=0.45, x_position=0.5, y_position=0.4),
    *(partial(crop_window, size_fraction=0.62, x_position=x, y_position=y) for y in (0, 1) for x in (0, 1)),
)
"""The identity must stay first: `EmbeddingMatcher` relies on its index."""
