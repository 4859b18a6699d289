"""The synthetic landmarks, and simulated camera images of them."""

from __future__ import annotations

import functools
import zlib

import cv2
import numpy as np

from landsight.frames.image import Image
from landsight.sources.scenes import landmarks, nature
from landsight.sources.scenes.canvas import HEIGHT, WIDTH, Canvas

IMAGE_SIZE = (640, 480)

_LANDMARKS = {
    "Gull Point Lighthouse": (
        landmarks.draw_lighthouse,
        "Its lamp has warned ships off the rocks since 1871, and can be seen twenty miles out to sea.",
    ),
    "Ravenhill Castle": (
        landmarks.draw_castle,
        "Five towers guard the mountain pass, and in six centuries the gate has never been forced.",
    ),
    "Tulip Mill": (
        landmarks.draw_windmill,
        "The sails once drained these fields; today they grind flour for the village bakery.",
    ),
    "Harbour Bridge": (
        landmarks.draw_bridge,
        "Two cables, each as thick as a barrel, carry the road high above the evening ferry.",
    ),
    "Old Clock Tower": (
        landmarks.draw_clock_tower,
        "The clock is wound by hand every Friday, and its bell still opens the market.",
    ),
    "Blossom Temple": (
        landmarks.draw_temple,
        "Its five storeys were joined without a nail, and sway gently when the earth shakes.",
    ),
}
"""The drawing function and the text of each landmark name."""

LANDMARK_TEXTS = {name: text for name, (_, text) in _LANDMARKS.items()}


def render_image(name: str | None, seed: int = 0) -> Image:
    """A camera image of the landmark `name`, or of a background scene for None.

    `seed` determines the perspective, the zoom, the illumination and the noise.
    """
    rng = np.random.default_rng([zlib.crc32((name or "").encode()), seed])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    zoom = rng.uniform(0.82, 0.95)
    viewport = corners * zoom + rng.uniform(-0.05, 0.05, (4, 2)) + rng.uniform(-1, 1, 2) * (0.95 - zoom)
    homography = cv2.getPerspectiveTransform(
        ((viewport + 1) / 2 * (WIDTH, HEIGHT)).astype(np.float32), ((corners + 1) / 2 * IMAGE_SIZE).astype(np.float32)
    )
    image = cv2.warpPerspective(draw_scene(name, 0 if name else seed), homography, IMAGE_SIZE)
    channel_gains = np.diag(rng.uniform(0.9, 1.06) * rng.uniform(0.97, 1.03, 3))
    return add_sensor_noise(np.asarray(cv2.transform(image, channel_gains), np.uint8), rng)


@functools.lru_cache(maxsize=12)
def draw_scene(name: str | None, seed: int = 0) -> Image:
    """The full canvas, which is cached and must not be modified. `seed` determines its clouds, hills and masonry."""
    canvas = Canvas(zlib.crc32(f"{name} {seed}".encode()))
    draw = nature.draw_countryside if name is None else _LANDMARKS[name][0]
    draw(canvas)
    return canvas.pixels


def add_sensor_noise(image: Image, rng: np.random.Generator) -> Image:
    noise = _get_noise_buffer()
    start = rng.integers(len(noise) - image.size)
    return np.asarray(cv2.add(image, noise[start : start + image.size].reshape(image.shape), dtype=cv2.CV_8U), np.uint8)


@functools.cache
def _get_noise_buffer() -> np.ndarray:
    """Slicing one cached buffer is many times as fast as generating noise for each image."""
    return np.random.default_rng(0).integers(-4, 5, WIDTH * HEIGHT * 4, np.int8)
