"""Image degradations that are typical of a handheld camera."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from landsight.frames.image import Image, scale_to_long_side

_RANDOM_DEGRADATION_LONG_SIDE = 320


def _add_motion_blur(image: Image, rng: Generator) -> Image:
    """Blur over 3% of the long side, in a random direction."""
    length = round(0.03 * max(image.shape)) | 1
    line = np.zeros((length, length), np.float32)
    line[length // 2] = 1
    rotation = cv2.getRotationMatrix2D((length // 2, length // 2), rng.uniform(0, 180), 1)
    kernel = cv2.warpAffine(line, rotation, (length, length))
    return np.asarray(cv2.filter2D(image, -1, kernel / kernel.sum()))


def _underexpose_image(image: Image, rng: Generator) -> Image:
    return _clip_to_uint8(image * 0.25 + rng.normal(0, 6, image.shape))


def _tilt_image(image: Image, rng: Generator) -> Image:
    return _rotate_and_zoom(image, float(rng.choice([-20, 20])), 1.15)


def _occlude_half(image: Image, rng: Generator) -> Image:
    """Cover the left, right or lower half as an out-of-focus object would."""
    height, width = image.shape[:2]
    region = [np.s_[:, : width // 2], np.s_[:, width // 2 :], np.s_[height // 2 :, :]][rng.integers(3)]
    occluded = image.copy()
    occluded[region] = _generate_smooth_noise(image, rng)[region]
    return occluded


def _zoom_out(image: Image, rng: Generator) -> Image:
    """Paste `image` at half its width and height, at a random position on smooth noise."""
    inset = scale_to_long_side(image, max(image.shape) // 2)
    top, left = (rng.integers(0, outer - inner + 1) for outer, inner in zip(image.shape[:2], inset.shape, strict=False))
    frame = _generate_smooth_noise(image, rng)
    frame[top : top + inset.shape[0], left : left + inset.shape[1]] = inset
    return frame


DEGRADATIONS: dict[str, Callable[[Image, Generator], Image]] = {
    "blurred": _add_motion_blur,
    "dim": _underexpose_image,
    "tilted": _tilt_image,
    "half blocked": _occlude_half,
    "small": _zoom_out,
}


def apply_random_degradation(image: Image, rng: Generator) -> Image:
    """Apply a random mix of small changes in viewpoint, illumination, color, focus and noise."""
    image = scale_to_long_side(image, _RANDOM_DEGRADATION_LONG_SIDE)
    height, width = image.shape[:2]
    zoom = np.exp(rng.uniform(np.log(0.55), np.log(1.25)))
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    visible_corners = corners * zoom * np.exp(rng.normal(0, 0.12, 2)) + rng.normal(0, 0.035 * zoom, (4, 2))
    visible_corners += rng.uniform(-1, 1, 2) * max(0.1, (1 - zoom) / 2)
    source, target = (((points + 0.5) * (width, height)).astype(np.float32) for points in (visible_corners, corners))
    homography = cv2.getPerspectiveTransform(source, target)
    border_color = (rng.uniform(40, 220) + rng.normal(0, 10, 3)).tolist()
    warped = np.asarray(cv2.warpPerspective(image, homography, (width, height), borderValue=border_color), np.uint8)
    pixels: np.ndarray = _rotate_and_zoom(warped, rng.normal(0, 8), 1) / np.float32(255)
    log_gains = cv2.resize(rng.normal(0, 0.35, (3, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    pixels = (pixels * np.exp(log_gains[..., None] + rng.normal(0, 0.1, 3))).clip(0, 1) ** np.exp(rng.normal(0, 0.35))
    if rng.random() < 0.3:
        pixels = pixels.mean(2, keepdims=True).repeat(3, 2)
    if rng.random() < 0.4:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 2.2))
    if rng.random() < 0.4:
        pixels = pixels + rng.normal(0, rng.uniform(0, 0.06), pixels.shape)
    return _clip_to_uint8(pixels * 255)


def _rotate_and_zoom(image: Image, degrees: float, zoom: float) -> Image:
    height, width = image.shape[:2]
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), float(degrees), zoom)
    return np.asarray(cv2.warpAffine(image, rotation, (width, height), borderMode=cv2.BORDER_REFLECT))


def _generate_smooth_noise(template: Image, rng: Generator) -> Image:
    """An image with the size of `template`."""
    coarse = rng.uniform(40, 200, (4, 4, 1)) + rng.normal(0, 15, (4, 4, 3))
    return _clip_to_uint8(cv2.resize(coarse, template.shape[1::-1], interpolation=cv2.INTER_CUBIC))


def _clip_to_uint8(values: np.ndarray) -> Image:
    return values.clip(0, 255).astype(np.uint8)
