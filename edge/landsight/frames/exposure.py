"""Exposure compensation."""

from __future__ import annotations

import cv2
import numpy as np

from landsight.frames.image import Image

_UNDEREXPOSURE_THRESHOLD = 170
_TARGET_HIGHLIGHT = 220
_MAX_GAIN = 6
_DENOISE_GAIN_THRESHOLD = 2.5


def brighten_if_underexposed(image: Image) -> Image:
    """Amplify `image` if its highlight level (the 99.5th percentile) is low, and denoise it if the gain is high."""
    samples = image[::8, ::8].ravel()
    rank = len(samples) * 995 // 1000
    if (highlight := int(np.partition(samples, rank)[rank])) >= _UNDEREXPOSURE_THRESHOLD:
        return image
    gain = min(_MAX_GAIN, _TARGET_HIGHLIGHT / max(highlight, 1))
    amplified = cv2.convertScaleAbs(image, alpha=gain)
    if gain > _DENOISE_GAIN_THRESHOLD:
        amplified = cv2.GaussianBlur(amplified, (3, 3), 0.6)
    return np.asarray(amplified, np.uint8)
