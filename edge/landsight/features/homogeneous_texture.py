"""MPEG-7 Homogeneous Texture: the energy in 5 bands × 6 directions of the power spectrum.

The reference software reads only the top left 128 × 128 pixels; here the entire image is resized to that size.
"""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from landsight.features.distances import compute_l1_distances
from landsight.frames.image import Image, convert_to_gray, resize

_IMAGE_SIZE = 128
_RADII = np.arange(64)
_ANGLES = np.arange(180)
_POLAR_X = (np.outer(_RADII, np.cos(np.radians(_ANGLES))) % _IMAGE_SIZE).astype(np.float32)
_POLAR_Y = np.outer(_RADII, np.sin(np.radians(_ANGLES))).astype(np.float32)

# The two factors of the squared Gabor filters. Adjacent filters intersect at half maximum.
_BANDWIDTHS = np.array([[2], [4], [8], [16], [32]])
_RADIAL_FILTERS = 0.25 ** (((_RADII - 1.5 * _BANDWIDTHS) / (_BANDWIDTHS / 2)) ** 2) * _RADII**2 / 16
_ANGULAR_FILTERS = 0.25 ** ((((_ANGLES[:, None] - 30 * np.arange(6) + 90) % 180 - 90) / 15) ** 2)

# Each component's weight, divided by its typical magnitude.
_DISTANCE_WEIGHTS = np.concatenate(
    [[0.28 / 122.3, 0.22 / 51.3], np.repeat([0.42, 1, 1, 0.08, 1], 6) / 16, np.repeat([0.32, 1, 1, 1, 1], 6) / 18]
)


def describe(image: Image) -> NDArray[np.float32]:
    """The mean and standard deviation of luma, then 30 energies and their 30 deviations, by 6 × band + direction."""
    luma = convert_to_gray(resize(image, _IMAGE_SIZE, _IMAGE_SIZE))
    spectrum = cv2.dft(luma.astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)
    power = spectrum[..., 0] ** 2 + spectrum[..., 1] ** 2
    power[0, 0] = 0  # Interpolation would otherwise leak the DC term into adjacent samples.
    polar = cv2.remap(power, _POLAR_X, _POLAR_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).astype(float)
    energy = _RADIAL_FILTERS @ polar @ _ANGULAR_FILTERS / polar.size
    variance = _RADIAL_FILTERS**2 @ polar**2 @ _ANGULAR_FILTERS**2 / polar.size - energy**2
    return np.append([luma.mean(), luma.std()], np.log1p([energy, np.sqrt(variance.clip(0))])).astype(np.float32)


def distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    return compute_l1_distances(query * _DISTANCE_WEIGHTS, gallery * _DISTANCE_WEIGHTS)


def compute_rotation_invariant_distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The minimum distance over six rotations of `query`, 30° apart."""
    bands = query[2:].reshape(-1, 6)
    return np.min([distances(np.append(query[:2], np.roll(bands, shift, 1)), gallery) for shift in range(6)], axis=0)
