"""Renders the screen image for any panel size: a viewfinder, and a caption with the label and a confidence meter."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np
import PIL.Image

from landsight.frames.image import Image, convert_to_gray, resize
from landsight.outputs.screen.text_rendering import render_text

_BAR_COLOR = (110, 210, 60)
_TRACK_COLOR = (70, 70, 70)
_MIN_HEIGHT_FOR_VIEWFINDER = 64
_MIN_HEIGHT_FOR_VIEWFINDER_WITH_LABEL = 100


def render_screen(
    size: tuple[int, int], is_monochrome: bool, frame: Image | None, text: str, confidence: float | None
) -> Image:
    """`text` is a label, or a status text such as "unknown" if `confidence` is None. `frame` is for the viewfinder."""
    width, height = size
    min_height = _MIN_HEIGHT_FOR_VIEWFINDER if confidence is None else _MIN_HEIGHT_FOR_VIEWFINDER_WITH_LABEL
    if frame is None or height < min_height:
        return _render_caption(width, height, is_monochrome, text, confidence)
    caption_top = height - (max(height // 7, 15) if confidence is None else max(height // 3, 52))
    # A colour caption is translucent and overlaps the viewfinder. A monochrome one cannot be, and goes below it.
    viewfinder = _render_viewfinder(frame, width, caption_top if is_monochrome else height, is_monochrome)
    viewfinder_height, viewfinder_width = viewfinder.shape[:2]
    viewfinder_left = (width - viewfinder_width) // 2
    caption_top = min(caption_top, viewfinder_height)
    screen = np.zeros((height, width, 3), np.uint8)
    screen[:viewfinder_height, viewfinder_left : viewfinder_left + viewfinder_width] = viewfinder
    caption = _render_caption(width, height - caption_top, is_monochrome, text, confidence)
    screen[caption_top:] = cv2.addWeighted(screen[caption_top:], 0.25, caption, 1, 0)
    return screen


def _render_viewfinder(frame: Image, max_width: int, max_height: int, is_monochrome: bool) -> Image:
    """`frame`, scaled to fit without cropping."""
    frame_height, frame_width = frame.shape[:2]
    scale = min(max_width / frame_width, max_height / frame_height)
    viewfinder = resize(frame, max(1, round(frame_width * scale)), max(1, round(frame_height * scale)))
    if not is_monochrome:
        return viewfinder
    dithered_image = PIL.Image.fromarray(cv2.equalizeHist(convert_to_gray(viewfinder))).convert("1")
    return np.asarray(dithered_image.convert("RGB"))


@lru_cache(maxsize=2)
def _render_caption(width: int, height: int, is_monochrome: bool, text: str, confidence: float | None) -> Image:
    caption = np.zeros((height, width, 3), np.uint8)
    margin = min(width, height) // (40 if is_monochrome else 14)
    content_region = caption[margin : height - margin, margin : width - margin]
    content_height = len(content_region)
    min_font_size = max(14 if width >= 240 else 11, width // 40)
    if confidence is None:
        max_font_size = max(min_font_size, min(content_height * 3 // 4, width // 9))
        _draw_text(content_region, text, min_font_size, max_font_size, is_monochrome)
        if not is_monochrome:
            content_region[:] = cv2.convertScaleAbs(content_region, alpha=0.7)
        return caption
    meter_height = max(9, min(content_height // 5, width // 16))
    _draw_meter(content_region[-meter_height:], confidence, is_monochrome)
    label_region = content_region[: content_height - meter_height - max(1, margin // 2)]
    _draw_text(label_region, text, min_font_size, min(len(label_region), width // 5), is_monochrome)
    return caption


def _draw_meter(region: Image, confidence: float, is_monochrome: bool) -> None:
    """A horizontal bar, with the percentage to its right."""
    height, width = region.shape[:2]
    percentage_width = min(height * 7 // 2, width // 2)
    _draw_text(region[:, -percentage_width:], f"{confidence:.0%}", 8, height * 6 // 5, is_monochrome)
    bar_region = region[height // 3 : height - height // 3, : width - percentage_width]
    if is_monochrome:
        bar_region[len(bar_region) // 2, ::2] = 255  # The track is a dotted line.
    else:
        bar_region[:] = _TRACK_COLOR
    bar_region[:, : round(confidence * bar_region.shape[1])] = 255 if is_monochrome else _BAR_COLOR


def _draw_text(region: Image, text: str, min_font_size: int, max_font_size: int, is_monochrome: bool) -> None:
    height, width = region.shape[:2]
    region[:] = render_text(
        text, width, height, min_font_size=min_font_size, max_font_size=max_font_size, is_monochrome=is_monochrome
    )
