"""Synthetic samples: an object composited on a fixed camera's background, or a degraded image."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from calib.degradations import DEGRADATIONS
from landsight.frames.image import Image, resize
from landsight.frames.pictures import read_frame, read_image

_WIDTH, _HEIGHT = 480, 360


@dataclass(frozen=True)
class CompositeSample:
    background_path: Path
    foreground_path: Path | None
    size_fraction: float
    seed: int

    def render_image(self) -> Image:
        foreground = read_image(self.foreground_path) if self.foreground_path else None
        return composite_scene(read_image(self.background_path), foreground, self.size_fraction, self.seed)


@dataclass(frozen=True)
class DegradedSample:
    path: Path
    degradation_name: str
    seed: int

    def render_image(self) -> Image:
        return DEGRADATIONS[self.degradation_name](read_frame(self.path), np.random.default_rng(self.seed))


def composite_scene(background: Image, foreground: Image | None, size_fraction: float, seed: int) -> Image:
    """Paste an ellipse of `foreground` at about `size_fraction` of the width and height, then add gain and noise."""
    rng = np.random.default_rng(seed)
    scene = resize(background, _WIDTH, _HEIGHT).copy()
    if foreground is not None:
        width, height = (round(length * size_fraction * rng.uniform(0.92, 1.08)) for length in (_WIDTH, _HEIGHT))
        left, top = (round(max_offset * rng.uniform(0.3, 0.7)) for max_offset in (_WIDTH - width, _HEIGHT - height))
        mask = np.zeros((height, width), np.uint8)
        cv2.ellipse(mask, ((width / 2, height / 2), (width, height), 0), 1, -1)
        scene[top : top + height, left : left + width][mask > 0] = resize(foreground, width, height)[mask > 0]
    return (scene * rng.uniform(0.85, 1.1) + rng.normal(0, 3, scene.shape)).clip(0, 255).astype(np.uint8)
