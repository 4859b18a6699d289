"""Conversion of a PIL image of any mode to an upright 8-bit BGR array."""

from __future__ import annotations

import cv2
import numpy as np
from PIL import ExifTags
from PIL import Image as Pillow

from landsight.frames.image import Image

_TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""OpenCV's flip code for each EXIF orientation that needs one."""
_STRIP_PIXEL_COUNT = 1_000_000


def convert_to_bgr(image: Pillow.Image, long_side: int | None) -> Image:
    """With `long_side`, the result is reduced by an integer factor to no less than twice `long_side`."""
    return _apply_exif_orientation(_convert_in_strips(image, long_side), image)


def estimate_conversion_bytes(size: tuple[int, int], mode: str, long_side: int | None) -> int:
    """The peak memory of `convert_to_bgr`: the copies of one strip, and three of the result while it is rotated."""
    width, height = size
    factor, row_count = _plan_strips(size, long_side)
    return width * min(row_count, height) * (12 if mode == "RGB" else 20) + 9 * width * height // factor**2


def _plan_strips(size: tuple[int, int], long_side: int | None) -> tuple[int, int]:
    """The reduction factor, and the row count of a strip."""
    factor = max(1, max(size) // (2 * long_side)) if long_side else 1
    return factor, factor * max(1, _STRIP_PIXEL_COUNT // (factor * size[0]))


def _convert_in_strips(image: Pillow.Image, long_side: int | None) -> Image:
    """Convert and reduce one horizontal strip at a time, so that a large `image` is in memory only once."""
    factor, row_count = _plan_strips(image.size, long_side)
    white_level = _get_white_level(image)
    strips = []
    for top in range(0, image.height, row_count):
        bottom = min(top + row_count, image.height)
        strip = image.crop((0, top, image.width, bottom)) if row_count < image.height else image
        strip = _convert_to_rgb(strip, white_level)
        strips.append(cv2.cvtColor(np.asarray(strip.reduce(factor) if factor > 1 else strip), cv2.COLOR_RGB2BGR))
    return np.concatenate(strips, dtype=np.uint8)


def _get_white_level(image: Pillow.Image) -> float | None:
    """The value of white in a grayscale image of more than 8 bits, which Pillow's conversion would clip at 255."""
    if image.mode.startswith("I;16"):
        return 65535
    if image.mode not in ("I", "F"):
        return None
    max_value = float(np.max(image.getextrema()))
    return next((limit for limit in (1, 255, 65535) if max_value <= limit), max_value)


def _convert_to_rgb(image: Pillow.Image, white_level: float | None) -> Pillow.Image:
    if white_level:
        image = Pillow.fromarray(np.rint(np.asarray(image).clip(0) * (255 / white_level)).astype(np.uint8))
    if image.mode == "La":  # Pillow converts premultiplied grayscale only to LA.
        image = image.convert("LA")
    if image.has_transparency_data:
        foreground = image.convert("RGBA")
        image = Pillow.new("RGB", image.size, "white")
        image.paste(foreground, mask=foreground)
    return image if image.mode == "RGB" else image.convert("RGB")


def _apply_exif_orientation(pixels: Image, image: Pillow.Image) -> Image:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # The pixels are usable even if the metadata is corrupt.
        return pixels
    if orientation in _TRANSPOSED_ORIENTATIONS:
        pixels = np.asarray(cv2.transpose(pixels), np.uint8)
    return np.asarray(cv2.flip(pixels, _FLIP_CODES[orientation]), np.uint8) if orientation in _FLIP_CODES else pixels
