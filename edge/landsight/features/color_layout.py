"""MPEG-7 Color Layout: the low DCT frequencies of an 8 × 8 thumbnail. Identical to LIRE's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from landsight.features.color_spaces import compute_mpeg7_brightness, compute_mpeg7_luma
from landsight.features.grid import compute_box_sums
from landsight.frames.image import Image

# For Y, Cb and Cr: the number of coefficients, and the weights of the first three.
_COEFFICIENT_COUNTS = (21, 6, 6)
_LOW_FREQUENCY_WEIGHTS = ((2, 2, 2), (2, 1, 1), (4, 2, 2))

# Seven significant digits, as in the reference software: exact cosines would round some ties the other way.
_DCT = np.array([[float(f"{np.cos((2 * k + 1) * u * np.pi / 16) / 2:.7g}") for k in range(8)] for u in range(8)])
_DCT[0] = 0.3535534
_ZIGZAG_ORDER = [8 * y + x for y, x in sorted(np.ndindex(8, 8), key=lambda yx: (sum(yx), yx[1 - sum(yx) % 2]))]

# Piecewise linear quantizers, as (inputs, outputs) at their breakpoints.
_LUMA_DC_QUANTIZER = ((0, 64, 96, 160, 192, 256), (0, 8, 16, 48, 56, 64))
_CHROMA_DC_QUANTIZER = ((64, 96, 112, 144, 160, 188), (0, 8, 16, 48, 56, 63))
_AC_QUANTIZER = ((0, 64, 128, 256), (0, 64, 96, 128))


def describe(image: Image, coefficient_counts: Sequence[int] = _COEFFICIENT_COUNTS) -> NDArray[np.uint8]:
    spectra = np.floor(_DCT @ _compute_thumbnails(image) @ _DCT.T + 0.499999).astype(int)
    luma, cb, cr = spectra.reshape(3, 64)[:, _ZIGZAG_ORDER]
    luma[1:] //= 2
    channels = (
        _quantize_spectrum(luma, _LUMA_DC_QUANTIZER),
        _quantize_spectrum(cb, _CHROMA_DC_QUANTIZER),
        _quantize_spectrum(cr, _CHROMA_DC_QUANTIZER),
    )
    return np.concatenate([channel[:count] for channel, count in zip(channels, coefficient_counts, strict=True)])


def distances(
    query: np.ndarray,
    gallery: np.ndarray,
    coefficient_counts: Sequence[int] = _COEFFICIENT_COUNTS,
    low_frequency_weights: Sequence[Sequence[int]] = _LOW_FREQUENCY_WEIGHTS,
) -> np.ndarray:
    """The sum over Y, Cb and Cr of a Euclidean distance that weights the first three coefficients."""
    channels = np.split((gallery - query.astype(float)) ** 2, np.cumsum(coefficient_counts[:2]), axis=1)
    squared_distances = [
        channel[:, :3] @ weights + channel[:, 3:].sum(axis=1)
        for channel, weights in zip(channels, low_frequency_weights, strict=True)
    ]
    return np.sqrt(squared_distances).sum(axis=0)


def _compute_thumbnails(image: Image) -> np.ndarray:
    brightness = compute_mpeg7_brightness(image)
    cb = (224 * 0.564 * (image[..., 0] / 256 - brightness) + 128.5).astype(np.uint8)
    cr = (224 * 0.713 * (image[..., 2] / 256 - brightness) + 128.5).astype(np.uint8)
    row_edges, column_edges = ((np.arange(9) * length + 7) // 8 for length in image.shape[:2])
    planes = compute_mpeg7_luma(brightness), cb, cr
    sums = np.array([compute_box_sums(plane, row_edges, column_edges) for plane in planes])
    return sums // np.outer(np.diff(row_edges), np.diff(column_edges)).clip(1)


def _quantize_spectrum(spectrum: np.ndarray, dc_quantizer: tuple[Sequence[int], Sequence[int]]) -> NDArray[np.uint8]:
    clipped = spectrum.clip(-256, 255)
    quantized = (128 + np.sign(clipped) * np.floor(np.interp(np.abs(clipped), *_AC_QUANTIZER))) // 8
    quantized[0] = np.interp(spectrum[0] // 8, *dc_quantizer)
    return quantized.astype(np.uint8)
