"""Skies, hills and trees: the backgrounds of the landmarks, and scenes without a landmark."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from landsight.sources.scenes.canvas import HEIGHT, WIDTH, Canvas, blend_colors, make_arc, make_trapezoid, scale_color


def draw_sky(canvas: Canvas, colors: Sequence[int], cloud_color: int = 0xFFFFFF) -> None:
    canvas.fill_gradient(0, HEIGHT, [*colors, colors[-1]])
    cloud_polygons = []
    for x in range(60, WIDTH, 210):
        y, size = canvas.rng.uniform(50, 290), canvas.rng.uniform(0.6, 1.2)
        for step in range(-2, 3):
            height = canvas.rng.uniform(26, 44) * size / (1 + abs(step) / 2)
            cloud_polygons.append(make_arc(x + 34 * step * size, y, 42 * size, height, 0, 180))
    canvas.draw_haze(cloud_polygons, cloud_color, 0.6, 4)


def draw_sun(canvas: Canvas, x: float, y: float, radius: float, color: int) -> None:
    canvas.draw_haze([make_arc(x, y, 2.4 * radius, 2.4 * radius)], color, 0.5, radius)
    canvas.fill_circle(x, y, radius, color)


def draw_ridge(canvas: Canvas, level: float, height: float, color: int, roughness: float = 0.3) -> None:
    """Draw hills around the row `level`. `roughness` is the amplitude ratio of successive octaves."""
    x = np.linspace(0, WIDTH, 161)
    y = level + sum(
        height * roughness**octave * np.sin(x * 2.1**octave / 130 + canvas.rng.uniform(0, 7)) for octave in range(5)
    )
    canvas.fill_polygon([*np.column_stack([x, np.asarray(y)]), (WIDTH, HEIGHT), (0, HEIGHT)], color)


def draw_pine(canvas: Canvas, x: float, bottom: float, height: float, color: int) -> None:
    canvas.fill_rectangle(x, bottom - height / 4, bottom, height / 30, 0x3B2A20)
    for tier in range(4):
        base, half_width = bottom - height * (0.12 + 0.19 * tier), height * (0.24 - 0.045 * tier)
        canvas.fill_polygon(
            make_trapezoid(x, base - 0.32 * height, base, 0, half_width), scale_color(color, 1 + 0.07 * tier)
        )
        canvas.fill_polygon(
            [(x, base - 0.32 * height), (x + half_width, base), (x + half_width / 5, base)], scale_color(color, 0.8)
        )


def draw_tree(canvas: Canvas, x: float, bottom: float, height: float, color: int) -> None:
    canvas.fill_polygon(make_trapezoid(x, bottom - 0.6 * height, bottom, height / 50, height / 24), 0x4A3328)
    for leaf_index in range(36):
        fraction = leaf_index / 36
        offset_x = canvas.rng.uniform(-1, 1) * (0.32 - 0.18 * fraction)
        offset_y = 0.42 + 0.45 * fraction + canvas.rng.uniform(-0.06, 0.06)
        brightness = 0.78 + 0.3 * fraction - 0.4 * offset_x + canvas.rng.uniform(-0.04, 0.04)
        radius = height * canvas.rng.uniform(0.07, 0.12)
        canvas.fill_circle(x + offset_x * height, bottom - offset_y * height, radius, scale_color(color, brightness))


def draw_birds(canvas: Canvas, x: float, y: float, color: int) -> None:
    for _ in range(5):
        wings = np.array([(-10, -2), (-5, -5), (0, 0), (5, -6), (11, -4)]) * canvas.rng.uniform(0.7, 1.3)
        canvas.draw_polyline(
            wings + np.array([x + canvas.rng.uniform(-70, 70), y + canvas.rng.uniform(-40, 40)]), color
        )


def draw_countryside(canvas: Canvas) -> None:
    """Draw hills and trees, whose positions and colors depend on the seed of `canvas`."""
    horizon_color = blend_colors(0xFBE3C0, 0xD8ECF4, canvas.rng.uniform(0, 1))
    grass_color = blend_colors(0x4C8A4A, 0xA39A45, canvas.rng.uniform(0, 1))
    zenith_color = blend_colors(0x4F8FD0, 0x7F8FB8, canvas.rng.uniform(0, 1))
    draw_sky(canvas, [zenith_color, blend_colors(0x8FBCE4, horizon_color, 0.5), horizon_color])
    draw_ridge(canvas, 370, canvas.rng.uniform(20, 60), blend_colors(0x7D93B5, horizon_color, 0.4), 0.5)
    for layer, level in enumerate((450, 530, 620)):
        color = blend_colors(scale_color(grass_color, 1.1 - 0.12 * layer), horizon_color, 0.4 - 0.2 * layer)
        draw_ridge(canvas, level, 24, color)
        for _ in range(7 - 2 * layer):
            draw_plant = draw_pine if canvas.rng.uniform(0, 1) < 0.4 else draw_tree
            height = canvas.rng.uniform(45, 75) * (1 + layer)
            x, bottom = canvas.rng.uniform(0, WIDTH), level + canvas.rng.uniform(30, 60)
            draw_plant(canvas, x, bottom, height, scale_color(color, 0.72))
