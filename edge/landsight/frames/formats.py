"""Identification of image formats: supported ones are opened, and known unsupported ones are named in the error."""

from __future__ import annotations

import io
import re

from PIL import ExifTags
from PIL import Image as Pillow

from landsight.errors import PictureError
from landsight.frames.memory import get_rlimit_headroom

# An allowlist, because some of Pillow's other decoders start external programs.
# TGA is last because it has no signature.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "JPEG2000", "PPM", "PSD", "QOI", "TGA")
_UNSUPPORTED_SIGNATURES = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG XR": rb"II\xbc\x01",
    "Canon raw": rb"II\*\0.{4}CR\x02|.{4}ftypcrx |II.{4}HEAPCCDR",
    "Fujifilm raw": rb"FUJIFILMCCD-RAW",
    "Minolta raw": rb"\0MRM",
    "Olympus raw": rb"IIR[OS]|MMOR",
    "Panasonic raw": rb"IIU\0",
    "Phase One raw": rb"II\*\0.{4}IIII",
    "Sigma raw": rb"FOVb",
}
_HEIF_THREAD_ADDRESS_BYTES = 4 * 2**30
"""libheif's tile threads each map a stack and a malloc arena, and glibc aborts the process if one does not fit."""
_RAW_PHOTOMETRICS = (32803, 34892)
"""TIFF's PhotometricInterpretation for a color filter array and for linear raw data."""


def open_image(content: bytes) -> Pillow.Image:
    """Parse the header of `content`. The pixels are decoded by the image's `load`."""
    if name := _identify_unsupported_format(content):
        raise PictureError(f"This is a {name} file, which cannot be read. Export it as a JPEG.")
    try:
        return Pillow.open(io.BytesIO(content), formats=_select_formats(content))
    except Pillow.UnidentifiedImageError as error:
        raise PictureError("This is not an image. Use JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF.") from error


def _select_formats(content: bytes) -> tuple[str, ...]:
    if content[4:8] != b"ftyp":
        return _FORMATS
    if re.search(b"avi[fs]", content[8 : int.from_bytes(content[:4])]):
        return ("AVIF",)
    import pillow_heif

    pillow_heif.register_heif_opener()
    if get_rlimit_headroom() < _HEIF_THREAD_ADDRESS_BYTES:
        pillow_heif.options.DECODE_THREADS = 0
    return ("HEIF",)


def _identify_unsupported_format(content: bytes) -> str | None:
    for name, signature in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return name
    return _identify_raw_tiff(content) if content.startswith((b"II*\0", b"MM\0*")) else None


def _identify_raw_tiff(content: bytes) -> str | None:
    """DNG, NEF, ARW and others are TIFF containers, of which Pillow would decode only the thumbnail."""
    tags = Pillow.Exif()
    tags.load(content)
    if ExifTags.Base.DNGVersion in tags:
        return "DNG raw"
    is_thumbnail = tags.get(ExifTags.Base.NewSubfileType) == 1 or ExifTags.Base.ImageWidth not in tags
    has_raw_pixels = tags.get(ExifTags.Base.PhotometricInterpretation) in _RAW_PHOTOMETRICS
    return "camera raw" if has_raw_pixels or (is_thumbnail and ExifTags.Base.SubIFDs in tags) else None
