"""Renders text in any script into a box. The system's Pango does font fallback, shaping, bidi and line breaking."""

from __future__ import annotations

import ctypes
from contextlib import ExitStack
from ctypes import c_double, c_void_p
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from landsight.errors import LandsightError
from landsight.frames.image import Image

_APT_PACKAGES = "libpangocairo-1.0-0 fonts-dejavu-core fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji"
_FONT_SIZE_STEP_RATIO = 0.9

# From the C headers.
_CAIRO_FORMAT_ARGB32 = 0
_CAIRO_ANTIALIAS_NONE = 1
_PANGO_SCALE = 1024  # Pango units per pixel.
_PANGO_ALIGN_CENTER = 1
_PANGO_WRAP_WORD_CHAR = 2
_PANGO_ELLIPSIZE_END = 3
_PangoRectangle = ctypes.c_int * 4


class _InkExtents(NamedTuple):
    """The bounding box of the drawn pixels, relative to the layout's origin."""

    left: int
    top: int
    width: int
    height: int


def render_text(
    text: str,
    width: int,
    height: int,
    *,
    min_font_size: int = 11,
    max_font_size: int | None = None,
    is_monochrome: bool = False,
) -> Image:
    """White `text` centred on black, at the largest font size that fits. It is ellipsized at `min_font_size`.

    Font sizes are in pixels, and `max_font_size` defaults to `height`. If `is_monochrome`, every value is 0 or 255.
    """
    pango = _load_pango()
    pixels = np.zeros((height, width, 4), np.uint8)
    with ExitStack() as stack:
        context = _create_cairo_context(stack, pixels, is_monochrome)
        # DejaVu's hinting keeps small glyphs legible without antialiasing.
        font_name = b"DejaVu Sans" if is_monochrome else b"Noto Sans Semi-Bold"
        font = _create_object(
            stack, pango.pango_font_description_from_string, pango.pango_font_description_free, font_name
        )
        layout = _create_object(stack, pango.pango_cairo_create_layout, pango.g_object_unref, context)
        pango.pango_layout_set_text(layout, " ".join(text.split()).encode(errors="replace"), -1)
        pango.pango_layout_set_width(layout, width * _PANGO_SCALE)
        pango.pango_layout_set_alignment(layout, _PANGO_ALIGN_CENTER)
        ink = _fit_layout(layout, font, width, height, min_font_size, max_font_size or height)
        x, y = (width - ink.width) // 2 - ink.left, (height - ink.height) // 2 - ink.top
        pango.cairo_move_to(context, c_double(x), c_double(y))
        pango.cairo_set_source_rgb(context, *[c_double(1)] * 3)
        pango.pango_cairo_show_layout(context, layout)
    if is_monochrome:
        pixels[pixels[..., :3].max(axis=2) > 100] = 255  # Emoji are drawn in colour even without antialiasing.
        pixels[pixels < 255] = 0
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), np.uint8)


def _create_cairo_context(stack: ExitStack, pixels: Image, is_monochrome: bool) -> c_void_p:
    """A context that draws directly into the BGRA array `pixels`."""
    pango = _load_pango()
    height, width = pixels.shape[:2]
    arguments = c_void_p(pixels.ctypes.data), _CAIRO_FORMAT_ARGB32, width, height, 4 * width
    surface = _create_object(stack, pango.cairo_image_surface_create_for_data, pango.cairo_surface_destroy, *arguments)
    context = _create_object(stack, pango.cairo_create, pango.cairo_destroy, surface)
    if is_monochrome:
        font_options = _create_object(stack, pango.cairo_font_options_create, pango.cairo_font_options_destroy)
        pango.cairo_font_options_set_antialias(font_options, _CAIRO_ANTIALIAS_NONE)
        pango.cairo_set_font_options(context, font_options)
    return context


def _fit_layout(
    layout: c_void_p, font: c_void_p, width: int, height: int, min_font_size: int, max_font_size: int
) -> _InkExtents:
    """Reduce the font size until `layout` fits in `width` × `height`; failing that, break words and ellipsize."""
    font_size = max(max_font_size, min_font_size)
    while True:
        ink = _apply_font_size(layout, font, font_size)
        if ink.width <= width and ink.height <= height:
            return ink
        if font_size == min_font_size:
            break
        font_size = max(int(font_size * _FONT_SIZE_STEP_RATIO), min_font_size)
    pango = _load_pango()
    pango.pango_layout_set_wrap(layout, _PANGO_WRAP_WORD_CHAR)
    pango.pango_layout_set_ellipsize(layout, _PANGO_ELLIPSIZE_END)
    pango.pango_layout_set_height(layout, height * _PANGO_SCALE)
    return _apply_font_size(layout, font, min_font_size)


def _apply_font_size(layout: c_void_p, font: c_void_p, font_size: int) -> _InkExtents:
    pango = _load_pango()
    pango.pango_font_description_set_absolute_size(font, c_double(font_size * _PANGO_SCALE))
    pango.pango_layout_set_font_description(layout, font)
    ink_rectangle = _PangoRectangle()
    pango.pango_layout_get_pixel_extents(layout, ink_rectangle, None)
    return _InkExtents(*ink_rectangle)


def _create_object(stack: ExitStack, constructor: Any, destructor: Any, *arguments: object) -> c_void_p:
    """Call the C function `constructor`. `stack` passes the result to `destructor` on exit."""
    constructor.restype = c_void_p
    pointer = c_void_p(constructor(*arguments))
    stack.callback(destructor, pointer)
    return pointer


@cache
def _load_pango() -> Any:
    """The handle also resolves the symbols of Cairo and GObject, because libpangocairo links them."""
    try:
        return ctypes.CDLL("libpangocairo-1.0.so.0")
    except OSError as error:
        raise LandsightError(f"Drawing text needs Pango and fonts. Run: sudo apt install {_APT_PACKAGES}") from error
