"""The Fuzzy Color and Texture Histogram (Chatzichristofis and Boutalis, WIAMIS 2008), identical to LIRE's.

Arrays hold one block per column, so that every step is vectorized over all blocks. They have narrow dtypes and short
lifetimes, because allocating new memory would cost more than the arithmetic.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from landsight.features.color_spaces import compute_hsv_terms, compute_weighted_sum
from landsight.features.distances import compute_tanimoto_distances
from landsight.features.grid import compute_box_sums
from landsight.frames.image import Image

BIN_COUNT = 192
PACKED_BYTES = 72

# Summed in this order: exact arithmetic floors 1,957 colors differently from LIRE.
_LUMA_TERMS = ((0, 0.114), (1, 0.587), (2, 0.299))
# Every color membership is an integer multiple of 1/1,560.
_MEMBERSHIP_SCALE = 1560

_CENTROIDS = 1e-6 * np.array(
    [
        [130.088778, 9317.313018, 22434.355689, 43120.548603, 83168.640166, 101430.5259, 174840.658387, 224480.414797],
        [130.088778, 9317.313018, 22434.355689, 43120.548603, 83168.640166, 151430.5259, 174840.658387, 224480.414797],
        [239.769469, 17321.704312, 39113.643181, 69333.512094, 79122.464, 90980.332594, 161795.933016, 184729.986484],
        [180.196865, 23730.024499, 41457.152913, 53918.554376, 69122.464, 81980.332594, 91795.933016, 124729.986484],
    ]
).repeat([1, 1, 4, 2], axis=0)


def _build_fuzzy_sets(size: int, *transitions: tuple[int, int]) -> np.ndarray:
    """The memberships of 0 … `size` − 1 in trapezoidal sets. Adjacent sets overlap in one of the `transitions`."""
    ramps = [np.interp(np.arange(size), transition, (0, _MEMBERSHIP_SCALE)) for transition in transitions]
    return np.rint(-np.diff([np.full(size, _MEMBERSHIP_SCALE), *ramps, np.zeros(size)], axis=0)).astype(np.int16)


_HUE_SETS = _build_fuzzy_sets(360, (5, 10), (35, 50), (70, 85), (150, 165), (195, 205), (265, 280), (315, 330))
_SATURATION_SETS = _build_fuzzy_sets(256, (10, 75))
_VALUE_SETS = _build_fuzzy_sets(256, (10, 75), (180, 220))
_SHADE_SETS = _build_fuzzy_sets(256, (68, 188))
_LOW_ENERGY = 20
_HIGH_ENERGY = np.array([[90], [90], [80]])


def describe(image: Image) -> NDArray[np.uint8]:
    """192 values from 0 to 7, at index 24 × texture + color. They depend on the size of `image`."""
    height, width = image.shape[:2]
    if min(height, width) <= 4:
        return np.zeros(BIN_COUNT, np.uint8)
    row_edges, column_edges = _compute_cell_edges(height), _compute_cell_edges(width)
    block_means = compute_box_sums(image, row_edges[::4], column_edges[::4]) // int(row_edges[4] * column_edges[4])
    texture_weights = _compute_texture_weights(
        compute_weighted_sum(image, _LUMA_TERMS).astype(np.uint8), row_edges, column_edges
    )
    histogram = texture_weights @ _compute_color_weights(block_means.reshape(-1, 3)).T
    histogram /= histogram.sum()
    return np.abs(histogram[:, :, None] - _CENTROIDS[:, None]).argmin(axis=2).astype(np.uint8).ravel()


def distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """LIRE's Tanimoto distance between L1-normalized descriptors, from 0 to 100."""
    return 100 * compute_tanimoto_distances(
        query / max(query.sum(), 1), gallery / gallery.sum(axis=1, keepdims=True).clip(1)
    )


def pack_descriptor(descriptor: NDArray[np.uint8]) -> bytes:
    """Three bits per value, most significant first."""
    return np.packbits(np.unpackbits(descriptor[:, None], axis=1)[:, -3:]).tobytes()


def unpack_descriptors(packed: bytes) -> NDArray[np.uint8]:
    """The values of one or more concatenated descriptors, as a flat array."""
    return np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(-1, 3) @ np.array([4, 2, 1], np.uint8)


def _compute_cell_edges(length: int) -> np.ndarray:
    """Four cells per block along one axis. A block that ends exactly on the image border is omitted."""
    block_size = max(4, 2 * (length // 80))
    return np.arange((length - 1) // block_size * 4 + 1) * block_size // 4


def _compute_texture_weights(luma: np.ndarray, row_edges: np.ndarray, column_edges: np.ndarray) -> np.ndarray:
    sums = compute_box_sums(luma, row_edges, column_edges).reshape(len(row_edges) // 4, 4, -1, 4)
    cells = sums.transpose(1, 3, 0, 2).astype(float, order="C").reshape(4, 4, -1)
    cells /= ((row_edges[1:5] - row_edges[:4])[:, None] * (column_edges[1:5] - column_edges[:4]))[:, :, None]
    top_left, top_right = cells[::2, ::2], cells[::2, 1::2]
    bottom_left, bottom_right = cells[1::2, ::2], cells[1::2, 1::2]
    top_difference = top_left - top_right
    haar_details = np.array(
        [
            bottom_left - top_difference - bottom_right,
            top_difference + bottom_left - bottom_right,
            bottom_left - (top_left + top_right) + bottom_right,
        ],
        np.int32,
    )
    # LIRE stores each Haar detail in a signed byte, so a very strong edge can overflow to a weak one.
    wrapped_details = haar_details.astype(np.int8).astype(np.int32).reshape(3, 4, -1)
    energies = np.sqrt((wrapped_details * wrapped_details).sum(axis=1, dtype=np.int32) / 4)
    high_memberships = ((energies - _LOW_ENERGY) / (_HIGH_ENERGY - _LOW_ENERGY)).clip(0, 1)
    diagonal, vertical, horizontal = np.array([1 - high_memberships, high_memberships]).swapaxes(0, 1)
    return np.minimum(np.minimum(diagonal[:, None], vertical)[:, :, None], horizontal).reshape(8, -1)


def _compute_color_weights(block_means: np.ndarray) -> np.ndarray:
    value, chroma, hue_numerator = compute_hsv_terms(block_means)
    # Above 60°, LIRE's hues are one degree too low.
    hue = 60 * hue_numerator // np.maximum(chroma, 1) - (hue_numerator > chroma)
    saturation = 255 * chroma // np.maximum(value, 1)
    # The axes of `activations` are saturation (achromatic, chromatic), value (dark, medium, bright) and hue.
    tones = np.minimum(_SATURATION_SETS.take(saturation, axis=1)[:, None], _VALUE_SETS.take(value, axis=1))
    activations = np.minimum(tones[:, :, None], _HUE_SETS.take(hue, axis=1))
    activations[0, 0] += activations[1, 0]  # A dark block is black at any saturation.
    hue_weights = activations[1, 1] + activations[1, 2]
    hue_weights[0] += hue_weights[7]  # Red lies at both ends of the hue range.
    shades = np.minimum(_SHADE_SETS.take(saturation, axis=1)[:, None], _SHADE_SETS.take(value, axis=1))
    shade_weights = np.array([shades[0, 1], shades[1, 1], shades[0, 0] + shades[1, 0]], float)  # Light, normal, dark.

    weights = np.empty((8, 3, len(block_means)))
    weights[0] = activations[0, ::-1].sum(axis=1, dtype=np.int16) * float(_MEMBERSHIP_SCALE)
    np.multiply(hue_weights[:7, None].astype(float), shade_weights, out=weights[1:])
    return weights.reshape(24, -1)
