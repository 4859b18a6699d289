"""The five MPEG-7 features concatenated, and compared by the weighted sum of the SAPIR project."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from landsight.features import color_layout, color_structure, edge_histogram, homogeneous_texture, scalable_color
from landsight.frames.image import Image

_LAYOUT_COEFFICIENT_COUNTS = (6, 3, 3)
_LAYOUT_WEIGHTS = ((3, 3, 3), (2, 2, 2), (4, 2, 2))
_COMPONENT_OFFSETS = np.cumsum([12, 64, 80, 62])


def describe(image: Image) -> NDArray[np.float32]:
    components: list[np.ndarray] = [
        color_layout.describe(image, _LAYOUT_COEFFICIENT_COUNTS),
        color_structure.describe(image, 64),
        edge_histogram.describe(image),
        homogeneous_texture.describe(image),
        scalable_color.describe(image, 64),
    ]
    return np.concatenate(components, dtype=np.float32)


def distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    layout, structure, edges, texture, color = zip(
        np.split(query, _COMPONENT_OFFSETS), np.split(gallery, _COMPONENT_OFFSETS, axis=1), strict=True
    )
    return (
        1.5 * color_layout.distances(*layout, _LAYOUT_COEFFICIENT_COUNTS, _LAYOUT_WEIGHTS) / 300
        + 2.5 * color_structure.distances(*structure) / 10_200
        + 4.5 * edge_histogram.distances(*edges) / 68
        + 0.5 * homogeneous_texture.compute_rotation_invariant_distances(*texture) / 25
        + 2.5 * scalable_color.distances(*color) / 3_000
    )
