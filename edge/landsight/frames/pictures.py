"""Reading of images from paths, bytes, arrays and PIL images, as upright 8-bit BGR."""

from __future__ import annotations

import os
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from landsight.errors import PictureError
from landsight.frames.decoding import convert_pil_image, decode_image
from landsight.frames.image import FRAME_LONG_SIDE, Image, convert_array_to_bgr, scale_to_long_side, shrink_to_long_side
from landsight.frames.memory import reserve_memory

ImageInput = str | os.PathLike[str] | bytes | bytearray | memoryview | np.ndarray | Pillow.Image
"""A file's path, a file's content, pixels in BGR order, or a PIL image."""

MAX_FILE_BYTES = 512 * 2**20


def read_frame(picture: ImageInput) -> Image:
    """Read `picture`, and enlarge or reduce it to `FRAME_LONG_SIDE` pixels on its long side."""
    return scale_to_long_side(read_image(picture, FRAME_LONG_SIDE), FRAME_LONG_SIDE)


def read_image(image: ImageInput, long_side: int | None = None) -> Image:
    """Read `image`, and reduce it to at most `long_side` pixels. A JPEG decodes faster with a smaller `long_side`."""
    content = convert_pil_image(image, long_side) if isinstance(image, Pillow.Image) else load_content(image)
    pixels = decode_image(content, long_side) if isinstance(content, bytes) else convert_array_to_bgr(content)
    return shrink_to_long_side(pixels, long_side) if long_side else pixels


def load_content(image: ImageInput) -> bytes | np.ndarray:
    """The encoded bytes of a path or a bytes-like object, or the pixels of an array or a PIL image."""
    if isinstance(image, np.ndarray):
        return image
    if isinstance(image, bytes | bytearray | memoryview):
        _check_file_size(memoryview(image).nbytes)
        return bytes(image)
    if isinstance(image, str | os.PathLike):
        return read_image_file(image)
    if isinstance(image, Pillow.Image):
        return convert_pil_image(image, None)
    raise PictureError(
        f"A value of type {type(image).__name__} is not an image. "
        "Pass a path, a file's bytes, a uint8 BGR array or a PIL image."
    )


def is_single_image(value: object) -> bool:
    """Whether `value` is one image rather than a collection of images. Most image types are iterable too."""
    if isinstance(value, np.ndarray):
        return value.ndim != 4 and value.dtype.kind not in "OSTU"
    return isinstance(value, str | os.PathLike | bytes | bytearray | memoryview | Pillow.Image)


def read_image_file(path: str | os.PathLike[str]) -> bytes:
    """The encoded bytes at `path`, if they fit within `MAX_FILE_BYTES` and the available memory."""
    file = Path(path)
    try:
        if not file.is_file():
            if file.is_dir():
                raise PictureError("This is a directory. Name the photos in it.")
            raise PictureError("There is no such file. Check the path.")
        _check_file_size(byte_count := file.stat().st_size)
        with reserve_memory(byte_count):
            return file.read_bytes()
    except OSError as error:
        raise PictureError(f"{error.strerror}. Check the file and its permissions.") from error


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    """A JPEG file's content, without metadata."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()


def _check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise PictureError(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB. Save a smaller copy.")
