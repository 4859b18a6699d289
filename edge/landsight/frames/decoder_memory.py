"""Estimates of each decoder's peak memory, from the file header. The factors are measured."""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

from PIL import ExifTags
from PIL import Image as Pillow

_JPEG_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_SAMPLES_BY_CHROMA = {420: 1.5, 422: 2}
_MAX_OVERHEAD_BYTES = 24 * 2**20
"""The measured excess over the bitmap for decoders that write rows directly into it."""


class Canvas(NamedTuple):
    size: tuple[int, int]
    bytes_per_pixel: int


def parse_canvas(content: bytes) -> Canvas | None:
    """The canvas of a WebP, GIF or animated PNG, which Pillow allocates as soon as it opens the file."""
    if len(content) < 30:
        return None
    if content.startswith(b"RIFF") and content[8:15] == b"WEBPVP8":
        return Canvas(_parse_webp_size(content), 16)
    if content.startswith((b"GIF87a", b"GIF89a")):
        return Canvas(struct.unpack_from("<HH", content, 6), 3)
    if content.startswith(b"\x89PNG") and content.find(b"acTL", 0, max(0, content.find(b"IDAT"))) > 0:
        return Canvas(struct.unpack_from(">II", content, 16), 12)
    return None


def estimate_decoder_bytes(image: Any, content: bytes, full_size: tuple[int, int]) -> int:
    """The peak memory of `image.load()`. `full_size` is the image's size before `draft` reduced it."""
    pixel_count = image.width * image.height
    pixel_bytes = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    bitmap_bytes = pixel_count * pixel_bytes
    band_count = len(image.getbands())
    has_alpha = "A" in image.getbands()
    buffer_bytes: float = min(bitmap_bytes // 2, _MAX_OVERHEAD_BYTES)
    match image.format:
        case "JPEG" | "MPO" if image.info.get("progressive") or _has_separate_scans(content, band_count):
            # The 16-bit coefficients of the entire image are buffered, regardless of the output scale.
            samples = [horizontal * vertical for _, horizontal, vertical, _ in image.layer]
            buffer_bytes = 2 * full_size[0] * full_size[1] * sum(samples) / max(samples)
        case "HEIF":
            samples_per_pixel = _SAMPLES_BY_CHROMA.get(image.info.get("chroma"), 3) + has_alpha
            sample_bytes = 2 if image.info.get("bit_depth", 8) > 8 else 1
            buffer_bytes = pixel_count * (1 + 2 * samples_per_pixel * sample_bytes)
        case "AVIF":
            buffer_bytes = pixel_count * (4 + 1.5 * _get_av1_pixel_bytes(content, has_alpha))
        case "WEBP":
            buffer_bytes = 3 * bitmap_bytes
        case "JPEG2000":  # 32 bits per sample in the codec, and up to 16 in Pillow's tile buffer.
            buffer_bytes = pixel_count * band_count * 6.5 + 2 * len(content)
        case "TIFF":
            is_rotated = image.tag_v2.get(ExifTags.Base.Orientation, 1) != 1
            buffer_bytes = _get_tiff_strip_bytes(image) + is_rotated * bitmap_bytes + len(content)
        case _ if any(tile[0] in Pillow.DECODERS for tile in image.tile):
            buffer_bytes = 2.25 * bitmap_bytes  # Decoders written in Python fill a bytearray and then copy it.
    return round(bitmap_bytes + buffer_bytes)


def _parse_webp_size(content: bytes) -> tuple[int, int]:
    if content[15:16] == b"X":
        return int.from_bytes(content[24:27], "little") + 1, int.from_bytes(content[27:30], "little") + 1
    if content[15:16] == b"L":
        bits = int.from_bytes(content[21:25], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", content, 26)
    return width & 0x3FFF, height & 0x3FFF


def _has_separate_scans(content: bytes, component_count: int) -> bool:
    """Whether the first scan of a JPEG contains fewer than all of its components."""
    offset = 2
    while marker := _JPEG_MARKER.search(content, offset):
        if marker[1] == b"\xda":
            return content[marker.end()] < component_count
        offset = marker.start(2) + max(2, int.from_bytes(marker[2]))
    return False


def _get_av1_pixel_bytes(content: bytes, has_alpha: bool) -> float:
    """The size of a pixel in the decoder's planes, from the flags of the av1C boxes. Without any, the maximum."""
    sizes = []
    for (flags,) in re.findall(rb"av1C\x81.(.)", content[:65536], re.DOTALL):
        is_monochrome, chroma_area = flags & 0x10, 2 ** (flags & 0x0C).bit_count()
        sizes.append((1 + (0 if is_monochrome else 2 / chroma_area) + has_alpha) * (2 if flags & 0x40 else 1))
    return max(sizes, default=8)


def _get_tiff_strip_bytes(image: Any) -> int:
    """libtiff decompresses one strip or tile at a time, which can cover the entire image."""
    if not image.use_load_libtiff:
        return 0
    tags, tag_ids = image.tag_v2, ExifTags.Base
    width, height = tags[tag_ids.ImageWidth], tags[tag_ids.ImageLength]
    row_count = tags.get(tag_ids.TileLength) or min(height, tags.get(tag_ids.RowsPerStrip) or height)
    pixel_bits = max(tags.get(tag_ids.BitsPerSample, (1,))) * tags.get(tag_ids.SamplesPerPixel, 1)
    is_ycbcr = tags.get(tag_ids.PhotometricInterpretation) == 6  # Decoded through an additional RGBA buffer.
    return tags.get(tag_ids.TileWidth, width) * row_count * (pixel_bits + 32 * is_ycbcr) // 8
