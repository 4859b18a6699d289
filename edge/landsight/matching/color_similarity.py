"""Similarity of color and texture histograms (FCTH)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from landsight.features import fcth
from landsight.frames.image import FRAME_LONG_SIDE, Image, scale_to_long_side
from landsight.matching.gallery import Gallery

_COLUMN_NAME = "colors"
COLOR_FIELD = (_COLUMN_NAME, np.uint8, fcth.PACKED_BYTES)
"""The field of a global descriptor that holds the result of `encode_colors`."""
_COMPARED_PHOTO_COUNT = 5
_MAX_DISTANCE = 100


def encode_colors(image: Image) -> np.ndarray:
    return np.frombuffer(fcth.pack_descriptor(fcth.describe(scale_to_long_side(image, FRAME_LONG_SIDE))), np.uint8)


def compute_color_similarities(query: np.ndarray, gallery: Gallery, ranked_rows: Sequence[np.ndarray]) -> np.ndarray:
    """For each candidate, the highest similarity, from 0 to 1, among the first of its `ranked_rows`."""
    compared_rows = [rows[:_COMPARED_PHOTO_COUNT] for rows in ranked_rows]
    packed = gallery.columns[_COLUMN_NAME][np.concatenate(compared_rows)]
    descriptors = fcth.unpack_descriptors(packed.tobytes()).reshape(-1, len(query))
    starts = np.cumsum([0, *map(len, compared_rows[:-1])])
    return 1 - np.minimum.reduceat(fcth.distances(query, descriptors), starts) / _MAX_DISTANCE
