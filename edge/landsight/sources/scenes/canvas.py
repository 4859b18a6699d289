"""Drawing primitives. Colors are integers of the form 0xRRGGBB, and polygons are arrays of (x, y) points."""

from __future__ import annotations

import random
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from landsight.frames.image import Image

WIDTH, HEIGHT = 960, 720
_FRACTION_BITS = 4
"""OpenCV takes subpixel coordinates as fixed-point integers."""


def scale_color(color: int, brightness: float) -> int:
    """Multiply each channel of `color` by `brightness`, saturating at 255."""
    return int.from_bytes(bytes(min(255, round(channel * brightness)) for channel in color.to_bytes(3)))


def blend_colors(first: int, second: int, fraction: float) -> int:
    """Interpolate linearly from `first`, at a `fraction` of 0, to `second`, at 1."""
    pairs = zip(first.to_bytes(3), second.to_bytes(3), strict=True)
    return int.from_bytes(bytes(round(a + (b - a) * fraction) for a, b in pairs))


def make_arc(
    x: float, y: float, radius_x: float, radius_y: float, start: float = 0, end: float = 360, point_count: int = 25
) -> np.ndarray:
    """Points on an ellipse. `start` and `end` are in degrees, counterclockwise from the positive x axis."""
    angles = np.radians(np.linspace(start, end, point_count))
    return np.column_stack([x + radius_x * np.cos(angles), y - radius_y * np.sin(angles)])


def make_trapezoid(x: float, top: float, bottom: float, top_half_width: float, bottom_half_width: float) -> np.ndarray:
    """An isosceles trapezoid centered on `x`."""
    top_edge = [(x - top_half_width, top), (x + top_half_width, top)]
    return np.array([*top_edge, (x + bottom_half_width, bottom), (x - bottom_half_width, bottom)])


def make_arch(x: float, top: float, bottom: float, half_width: float) -> np.ndarray:
    semicircle = make_arc(x, top + half_width, half_width, half_width, 0, 180)
    return np.vstack([semicircle, [(x - half_width, bottom), (x + half_width, bottom)]])


class Canvas:
    def __init__(self, seed: int) -> None:
        self.pixels: Image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        self.rng = random.Random(seed)

    def fill_polygon(self, polygon: ArrayLike, color: int) -> None:
        cv2.fillPoly(self.pixels, [_convert_to_fixed_point(polygon)], _unpack_bgr(color), cv2.LINE_AA, _FRACTION_BITS)

    def draw_polyline(self, points: ArrayLike, color: int, thickness: int = 2) -> None:
        fixed_points = _convert_to_fixed_point(points)
        cv2.polylines(self.pixels, [fixed_points], False, _unpack_bgr(color), thickness, cv2.LINE_AA, _FRACTION_BITS)

    def fill_rectangle(self, x: float, top: float, bottom: float, half_width: float, color: int) -> None:
        self.fill_polygon(make_trapezoid(x, top, bottom, half_width, half_width), color)

    def fill_circle(self, x: float, y: float, radius: float, color: int) -> None:
        self.fill_polygon(make_arc(x, y, radius, radius), color)

    def fill_gradient(self, top: int, bottom: int, colors: Sequence[int]) -> None:
        rows, stops = np.linspace(0, 1, bottom - top), np.linspace(0, 1, len(colors))
        channels = np.transpose(list(map(_unpack_bgr, colors)))
        column = np.column_stack([np.interp(rows, stops, channel) for channel in channels])
        self.pixels[top:bottom] = cv2.repeat(column.astype(np.uint8)[:, None], 1, WIDTH)

    def draw_haze(self, polygons: Sequence[ArrayLike], color: int, opacity: float, blur_sigma: float) -> None:
        """Draw translucent polygons with blurred edges, for clouds and glows."""
        small_mask = np.zeros((HEIGHT // 4, WIDTH // 4), np.uint8)
        for polygon in polygons:
            fixed_points = _convert_to_fixed_point(np.divide(polygon, 4))
            cv2.fillPoly(small_mask, [fixed_points], (round(255 * opacity),), cv2.LINE_AA, _FRACTION_BITS)
        mask = cv2.resize(cv2.GaussianBlur(small_mask, (0, 0), blur_sigma / 4), (WIDTH, HEIGHT))
        left, top, width, height = cv2.boundingRect(mask)
        patch = self.pixels[top : top + height, left : left + width]
        alpha = mask[top : top + height, left : left + width].astype(np.float32) / 255
        patch[:] = cv2.blendLinear(patch, _make_solid_image(color, width, height), 1 - alpha, alpha)

    def draw_masonry(
        self, polygon: ArrayLike, color: int, stone_size: tuple[int, int] = (24, 13), variation: float = 0.16
    ) -> None:
        """Fill `polygon` with rows of stones, lit from the left. `variation` bounds their random brightness."""
        left, top, width, height = cv2.boundingRect(np.asarray(polygon, np.float32))
        wall = _make_solid_image(scale_color(color, 0.72), width, height)
        for y in range(0, height, stone_size[1]):
            x = -round(self.rng.uniform(0, stone_size[0]))
            while x < width:
                length = round(stone_size[0] * self.rng.uniform(0.6, 1.5))
                brightness = self.rng.uniform(1 - variation, 1 + variation) * (1.08 - 0.3 * max(x, 0) / width)
                stone_bgr = _unpack_bgr(scale_color(color, brightness))
                cv2.rectangle(wall, (x, y), (x + length - 2, y + stone_size[1] - 2), stone_bgr, cv2.FILLED)
                x += length
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.fillPoly(mask, [_convert_to_fixed_point(polygon)], (255,), cv2.LINE_8, _FRACTION_BITS)
        region = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
        row_count, column_count = mask[region].shape
        np.copyto(self.pixels[region], wall[:row_count, :column_count], where=mask[region][..., None] > 0)
        self.draw_polyline([*np.asarray(polygon), np.asarray(polygon)[0]], scale_color(color, 0.6), 1)

    def draw_window(
        self, x: float, top: float, bottom: float, half_width: float, glass_color: int, frame_color: int
    ) -> None:
        self.fill_polygon(make_arch(x, top - 3, bottom + 3, half_width + 3), frame_color)
        self.fill_polygon(make_arch(x, top, bottom, half_width), glass_color)
        self.draw_polyline([(x, top), (x, bottom)], frame_color, 1)
        self.draw_polyline([(x - half_width, (top + bottom) / 2), (x + half_width, (top + bottom) / 2)], frame_color, 1)

    def draw_roof(
        self, x: float, top: float, bottom: float, top_half_width: float, bottom_half_width: float, color: int
    ) -> None:
        self.draw_masonry(make_trapezoid(x, top, bottom, top_half_width, bottom_half_width), color, (10, 8), 0.1)

    def draw_water(self, top: int, color: int) -> None:
        """Replace the rows from `top` down with a rippled reflection of the rows above."""
        depth = HEIGHT - top
        reflection = cv2.blur(self.pixels[top - 1 :: -1][:depth], (7, 3))
        for row in range(0, depth, 3):
            shift = round(self.rng.uniform(-1, 1) * (2 + row / 14))
            reflection[row : row + 3] = np.roll(reflection[row : row + 3], shift, axis=1)
        self.pixels[top:] = cv2.addWeighted(reflection, 0.45, _make_solid_image(color, WIDTH, depth), 0.55, 0)
        for _ in range(60):
            x, y = self.rng.uniform(0, WIDTH), self.rng.uniform(top + 4, HEIGHT)
            self.draw_polyline([(x, y), (x + self.rng.uniform(10, 50), y)], blend_colors(color, 0xFFFFFF, 0.35), 1)


def _unpack_bgr(color: int) -> tuple[int, ...]:
    return tuple(color.to_bytes(3, "little"))


def _make_solid_image(color: int, width: int, height: int) -> np.ndarray:
    return cv2.repeat(np.array([[_unpack_bgr(color)]], np.uint8), height, width)


def _convert_to_fixed_point(points: ArrayLike) -> np.ndarray:
    return np.rint(np.multiply(points, 2**_FRACTION_BITS)).astype(np.int32)
