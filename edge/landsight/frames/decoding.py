"""Decoding of images within the size limits and the available memory."""

from __future__ import annotations

import math
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from PIL import Image as Pillow

from landsight.errors import PictureError
from landsight.frames.conversion import convert_to_bgr, estimate_conversion_bytes
from landsight.frames.decoder_memory import estimate_decoder_bytes, parse_canvas
from landsight.frames.formats import open_image
from landsight.frames.image import Image
from landsight.frames.memory import create_memory_error, get_rlimit_headroom, reserve_memory

_MAX_PIXEL_COUNT = 256_000_000
_MAX_LONG_SIDE = 65_535
_MAX_AVIF_PIXEL_COUNT = _MAX_PIXEL_COUNT // 2
"""Pillow gives its AVIF decoder half of its `MAX_IMAGE_PIXELS`."""
_ALLOCATION_FAILURE = re.compile(r"out of memory|insufficient memory|alloc|temporarily unavailable", re.IGNORECASE)
_MIN_RLIMIT_HEADROOM_BYTES = 32 * 2**20
_PIL_LOAD_LOCK = threading.Lock()

Pillow.MAX_IMAGE_PIXELS = max(Pillow.MAX_IMAGE_PIXELS or math.inf, _MAX_PIXEL_COUNT)  # type: ignore[assignment]
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode_image(content: bytes, long_side: int | None) -> Image:
    """The upright pixels of a file. With `long_side`, they may be reduced, but never to less than `long_side`."""
    with _translate_errors(), ExitStack() as reservation:
        if canvas := parse_canvas(content):
            _check_dimensions(canvas.size)
            byte_count = math.prod(canvas.size) * canvas.bytes_per_pixel + 2 * len(content)
            byte_count += estimate_conversion_bytes(canvas.size, "RGBA", long_side)
            reservation.enter_context(reserve_memory(byte_count))
        with closing(open_image(content)) as image:
            full_size = image.size
            _check_dimensions(full_size, _MAX_AVIF_PIXEL_COUNT if image.format == "AVIF" else _MAX_PIXEL_COUNT)
            if long_side:
                # JPEG decodes at a smaller scale. HEIC uses its thumbnail if that is a large enough scaled copy.
                scale = long_side / max(full_size)
                image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            if not canvas or canvas.size != full_size:  # A GIF's first frame can exceed its canvas.
                reservation.close()
                byte_count = estimate_decoder_bytes(image, content, full_size)
                byte_count += estimate_conversion_bytes(image.size, image.mode, long_side)
                reservation.enter_context(reserve_memory(byte_count))
            image.load()
            return convert_to_bgr(image, long_side)


def read_dimensions(content: bytes) -> tuple[int, int]:
    """The width and height of a file, without decoding it."""
    with _translate_errors():
        return (parse_canvas(content) or open_image(content)).size


def convert_pil_image(image: Pillow.Image, long_side: int | None) -> Image:
    """Like `decode_image`, for a caller's image, which stays open and unchanged."""
    with _translate_errors("The PIL image cannot be read ({}). Pass an open image of an intact file."):
        _check_dimensions(image.size)
        byte_count = estimate_conversion_bytes(image.size, image.mode, long_side)
        if getattr(image, "fp", None):  # Pillow clears `fp` once the pixels are decoded.
            byte_count += estimate_decoder_bytes(image, b"", image.size)
        with reserve_memory(byte_count):
            with _PIL_LOAD_LOCK:  # Lazy loading is not thread-safe, and a batch can contain the same image twice.
                image.load()
            return convert_to_bgr(image, long_side)


def _check_dimensions(size: tuple[int, int], max_pixel_count: int = _MAX_PIXEL_COUNT) -> None:
    if not all(size):
        raise PictureError(f"It has no pixels: its size is {size[0]} × {size[1]}. Use another image.")
    if math.prod(size) > max_pixel_count or max(size) > _MAX_LONG_SIDE:
        raise _create_size_error(max_pixel_count)


def _create_size_error(max_pixel_count: int) -> PictureError:
    limits = f"{max_pixel_count // 10**6} megapixels, or {_MAX_LONG_SIDE:,} pixels on a side"
    return PictureError(f"It has over {limits}. Save a smaller copy.")


@contextmanager
def _translate_errors(template: str = "The image is damaged ({}). Copy or save it again.") -> Iterator[None]:
    try:
        yield
    except PictureError:
        raise
    except Pillow.DecompressionBombError as error:
        raise _create_size_error(_MAX_PIXEL_COUNT) from error
    except Exception as error:  # Decoders raise many exception types for corrupt data.
        reason = " ".join(str(error).split()) or type(error).__name__
        # libjpeg and libwebp report a failed allocation as corrupt data.
        is_exhausted = get_rlimit_headroom() < _MIN_RLIMIT_HEADROOM_BYTES
        if isinstance(error, MemoryError) or is_exhausted or _ALLOCATION_FAILURE.search(reason):
            raise create_memory_error() from error
        raise PictureError(template.format(reason)) from error
