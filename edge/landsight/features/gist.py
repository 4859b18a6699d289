"""GIST-960 (Oliva and Torralba, IJCV 2001): the energy of 20 Gabor filters in 4 × 4 cells of each color channel."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from landsight.features.distances import compute_l2_distances
from landsight.frames.image import Image, resize

_IMAGE_SIZE = 128
_GRID_SIZE = 4
_PADDING = 5
_ORIENTATION_COUNTS = (8, 8, 4)  # By scale.


def _build_gabor_filters() -> np.ndarray:
    """Transfer functions, duplicated along the last axis to multiply the real and imaginary parts of a spectrum."""
    x_frequency, y_frequency = np.meshgrid(np.fft.fftfreq(_IMAGE_SIZE), np.fft.fftfreq(_IMAGE_SIZE))
    radius, angle = np.hypot(x_frequency, y_frequency), np.arctan2(y_frequency, x_frequency)
    filters = []
    for scale, orientation_count in enumerate(_ORIENTATION_COUNTS):
        radial_term = -3.5 * (radius * 1.85**scale / 0.3 - 1) ** 2
        for orientation in range(orientation_count):
            angle_offset = (angle + np.pi * orientation / orientation_count + np.pi) % (2 * np.pi) - np.pi
            filters.append(np.exp(radial_term - np.pi * (orientation_count * angle_offset) ** 2 / 32))
    # Zeroing the tails keeps denormal numbers, which are slow, out of the transforms.
    return np.where(np.array(filters) < 1e-9, 0, filters).astype(np.float32)[..., None].repeat(2, axis=-1)


def _build_low_pass_matrix(size: int) -> np.ndarray:
    """The filter 2^(−f²/16) along one axis. It is separable, and two matrix products are faster than two FFTs."""
    transfer_function = 2 ** (-(np.fft.fftfreq(size, 1 / size) ** 2) / 16)
    return np.fft.ifft(transfer_function * np.fft.fft(np.eye(size))).real.astype(np.float32)


_GABOR_FILTERS = _build_gabor_filters()
_LOW_PASS = _build_low_pass_matrix(_IMAGE_SIZE + 2 * _PADDING)
_POOLING = np.eye(_GRID_SIZE, dtype=np.float32).repeat(_IMAGE_SIZE // _GRID_SIZE, axis=1) * _GRID_SIZE / _IMAGE_SIZE


def describe(image: Image) -> NDArray[np.float32]:
    """Ordered by channel (red, green, blue), then by filter, then by cell in row-major order."""
    cell_means = []
    for channel in _normalize_contrast(resize(image, _IMAGE_SIZE, _IMAGE_SIZE)):
        spectrum = cv2.dft(channel, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
        for gabor_filter in _GABOR_FILTERS:
            response = cv2.magnitude(*cv2.split(cv2.idft(spectrum * gabor_filter)))
            cell_means.append(_POOLING @ response @ _POOLING.T)
    return np.ravel(cell_means)


distances = compute_l2_distances


def _normalize_contrast(image: Image) -> np.ndarray:
    channels = np.moveaxis(image, -1, 0)[::-1]
    log_channels = np.log1p(
        np.pad(channels, [(0,), (_PADDING,), (_PADDING,)], "symmetric").astype(np.float32, order="C")
    )
    high_pass = log_channels - _LOW_PASS @ log_channels @ _LOW_PASS
    local_contrast = np.sqrt(np.abs(_LOW_PASS @ high_pass.mean(axis=0) ** 2 @ _LOW_PASS))
    return (high_pass / (0.2 + local_contrast))[:, _PADDING:-_PADDING, _PADDING:-_PADDING]
