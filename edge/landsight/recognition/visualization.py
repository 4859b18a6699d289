"""Draws the keypoint matches behind an answer."""

from __future__ import annotations

import cv2
import numpy as np

from landsight.frames.image import FRAME_LONG_SIDE, Image, scale_to_long_side
from landsight.frames.pictures import read_image
from landsight.matching.keypoint_verification import (
    extract_query_keypoints,
    extract_reference_keypoints,
    verify_keypoints,
)
from landsight.recognition.results import Answer

_ZOOM = 2
_MARGIN_PIXELS = 12
_CAPTION_HEIGHT_PIXELS = 40
_BACKGROUND_GRAY = 28
_GREEN, _AMBER, _WHITE = (110, 230, 90), (60, 190, 255), (240, 240, 240)
_REFERENCE_KEYPOINT_COUNT = 2000
# Unrelated images reach about this many inliers by chance, and drawing them would mislead.
_CHANCE_INLIER_COUNT = 7


def draw_explanation(frame: Image, reference_jpeg: bytes | None, answer: Answer) -> Image:
    """Draw `frame` on the left, the best candidate's `reference_jpeg` on the right, and lines between the inliers."""
    images = [frame, read_image(reference_jpeg)] if reference_jpeg else [frame]
    canvas, panel_origins = _draw_panels(images)
    caption = "Unknown: the image is blank, or nothing is taught."
    if reference_jpeg:
        reference = extract_reference_keypoints(images[1], _REFERENCE_KEYPOINT_COUNT)
        match = verify_keypoints(extract_query_keypoints(frame), reference)
        caption = f"{'Unknown' if answer.label is None else 'Named'}, confidence {answer.confidence:.0%}. "
        if match.inlier_count > _CHANCE_INLIER_COUNT:
            segments = np.stack([match.query_points, match.reference_points], 1) * _ZOOM + panel_origins
            _draw_segments(canvas, segments, _AMBER if answer.label is None else _GREEN)
            caption += f"{len(segments)} keypoints agree with the taught photo on the right."
        else:
            caption += "The taught photo on the right looks most alike, but no keypoints agree."
    caption_origin = _MARGIN_PIXELS, len(canvas) - 18
    cv2.putText(canvas, caption, caption_origin, cv2.FONT_HERSHEY_SIMPLEX, 0.6, _WHITE, 1, cv2.LINE_AA)
    return canvas


def _draw_panels(images: list[Image]) -> tuple[Image, list[complex]]:
    """Return a canvas with up to two `images` side by side, and the top left corner of each as x + iy."""
    long_side = FRAME_LONG_SIDE * _ZOOM
    panels = [scale_to_long_side(image, long_side) for image in images]
    height = max(panel.shape[0] for panel in panels)
    canvas_shape = height + 2 * _MARGIN_PIXELS + _CAPTION_HEIGHT_PIXELS, 2 * long_side + 3 * _MARGIN_PIXELS, 3
    canvas = np.full(canvas_shape, _BACKGROUND_GRAY, np.uint8)
    origins = []
    for index, panel in enumerate(panels):
        top = _MARGIN_PIXELS + (height - panel.shape[0]) // 2
        left = _MARGIN_PIXELS + index * (long_side + _MARGIN_PIXELS) + (long_side - panel.shape[1]) // 2
        canvas[top : top + panel.shape[0], left : left + panel.shape[1]] = panel
        origins.append(complex(left, top))
    return canvas, origins


def _draw_segments(canvas: Image, segments: np.ndarray, color: tuple[int, int, int]) -> None:
    for segment in segments.tolist():
        start, end = ((round(point.real), round(point.imag)) for point in segment)
        cv2.line(canvas, start, end, color, 1, cv2.LINE_AA)
        for point in (start, end):
            cv2.circle(canvas, point, 3, color, -1, cv2.LINE_AA)
