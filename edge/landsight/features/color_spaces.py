"""The color conversions of FCTH and the MPEG-7 features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from landsight.frames.image import Image

_BYTE_VALUES = np.arange(256)


def compute_hsv_terms(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The integers value, chroma and hue_numerator of BGR `pixels`. The hue is 60° × hue_numerator / chroma."""
    blue, green, red = np.moveaxis(pixels, -1, 0).astype(np.int16, order="C")
    value = np.maximum(np.maximum(blue, green), red)
    chroma = value - np.minimum(np.minimum(blue, green), red)
    red_numerator = green - blue + 6 * chroma * (green < blue)
    green_or_blue_numerator = np.where(value == green, 2 * chroma + blue - red, 4 * chroma + red - green)
    return (
        value.astype(np.int32),
        chroma.astype(np.int32),
        np.where(value == red, red_numerator, green_or_blue_numerator).astype(np.int32),
    )


def compute_weighted_sum(image: Image, terms: Sequence[tuple[int, float]]) -> np.ndarray:
    """Sum the (channel, weight) `terms` in float64 and in order: rounding errors matter once the sum is floored."""
    planes = cv2.split(image)
    products: Iterator[np.ndarray] = (cv2.LUT(planes[channel], weight * _BYTE_VALUES) for channel, weight in terms)
    total = next(products)
    for _ in terms[1:]:
        total += next(products)
    return total


def compute_mpeg7_brightness(image: Image) -> np.ndarray:
    """Values from 0 to 1."""
    return compute_weighted_sum(image, ((2, 0.299 / 256), (1, 0.587 / 256), (0, 0.114 / 256)))


def compute_mpeg7_luma(brightness: np.ndarray) -> np.ndarray:
    return (219 * brightness + 16.5).astype(np.uint8)
