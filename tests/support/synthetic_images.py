"""Seeded images with detail at every scale."""

import cv2
import numpy as np


def draw_triangles(seed, width=240, height=160):
    rng = np.random.default_rng(seed)
    image = np.full((height, width, 3), rng.integers(0, 256, 3), np.uint8)
    palette = rng.integers(0, 256, (6, 3))
    for radius in np.geomspace(min(width, height) / 4, 2, 250):
        center = rng.integers(0, [width, height])
        corners = (center + rng.normal(0, radius, (3, 2))).astype(np.int32)
        cv2.fillPoly(image, [corners], palette[rng.integers(6)].tolist(), cv2.LINE_AA)
    return cv2.GaussianBlur(image, (0, 0), 0.7)


def write_crop(path, seed, offset=0):
    """Write a 240 × 170 crop of `draw_triangles(seed)`, as PNG data, that starts at x = y = `offset`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", draw_triangles(seed, 260, 190)[offset:, offset:][:170, :240])[1])
    return path
