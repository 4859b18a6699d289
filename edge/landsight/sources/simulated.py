"""The simulated camera. It shows the synthetic landmarks in sequence, panning to a background scene after each."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterable
from functools import partial

import cv2
import numpy as np

from landsight.sources.scenes.rendering import LANDMARK_TEXTS, add_sensor_noise, render_image
from landsight.sources.source import ImageStream, Source

_SOURCE_NAME = "the simulated camera"
_LANDMARK_FRAME_COUNT = 45
_BACKGROUND_FRAME_COUNT = 20
_PAN_FRAME_COUNT = 5
_FIRST_SEED = 1000
"""Above the seeds of the enrolled images, so that the camera repeats none of them."""
_SEGMENTS = list(enumerate((name for landmark in LANDMARK_TEXTS for name in (landmark, None)), _FIRST_SEED))
"""The seed and the landmark name of each static segment. The name of a background scene is None."""


def create_live_source(fps: float) -> Source:
    """A source that repeats the sequence indefinitely, at `fps`."""
    return Source(_SOURCE_NAME, is_live=True, open=partial(_generate_live_images, fps))


def create_single_pass_source() -> Source:
    """A source that yields the sequence once, without delays."""
    return Source(_SOURCE_NAME, is_live=False, open=partial(_generate_images, _SEGMENTS))


def _generate_live_images(fps: float) -> ImageStream:
    for image in _generate_images(itertools.cycle(_SEGMENTS)):
        yield image
        time.sleep(1 / fps)


def _generate_images(segments: Iterable[tuple[int, str | None]]) -> ImageStream:
    rng = np.random.default_rng(0)
    previous_image = None
    for seed, name in segments:
        image = render_image(name, seed)
        if previous_image is not None:
            for x in np.linspace(0, image.shape[1], _PAN_FRAME_COUNT + 2, dtype=int)[1:-1]:
                yield np.asarray(cv2.blur(np.hstack([previous_image[:, x:], image[:, :x]]), (21, 1)), np.uint8)
        for _ in range(_LANDMARK_FRAME_COUNT if name else _BACKGROUND_FRAME_COUNT):
            yield add_sensor_noise(image, rng)
        previous_image = image
