"""The distance measures that the retrieval experiment applies to a feature's descriptors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from landsight.errors import LandsightError
from landsight.evaluation.spectral_hashing import SpectralHash
from landsight.features import catalog, distances, edge_histogram

_GENERIC_DISTANCES = {
    "l1": distances.compute_l1_distances,
    "l2": distances.compute_l2_distances,
    "intersection": distances.compute_intersection_distances,
    "tanimoto": distances.compute_tanimoto_distances,
}
_STANDARD_DISTANCE_NAME = "own"  # The value of `distance` in the JSON and CSV output.

# By feature name, the settings that Wang and Zhang compare.
_DEFAULT_DISTANCE_NAMES = {"fcth": tuple(_GENERIC_DISTANCES), "gist": tuple(_GENERIC_DISTANCES)}
_DEFAULT_BIT_COUNTS = {"fcth": (32, 64, 96, 128, 160, 192)}


@dataclass(frozen=True)
class DistanceMeasure:
    name: str
    compute_distances: Callable[[Any, Any], np.ndarray]
    """Compares one encoded query with an encoded gallery."""
    encode: Callable[[Any], Any] = lambda descriptors: descriptors
    bit_count: int | None = None


def build_distance_measures(
    feature: catalog.Feature, distance_names: Sequence[str], bit_counts: Sequence[int], training_descriptors: Any
) -> list[DistanceMeasure]:
    """The feature's standard distance, `distance_names`, then Spectral Hashing fitted on `training_descriptors`."""
    if isinstance(feature, catalog.LocalFeature):
        return [DistanceMeasure("ratio test", lambda query, gallery: -feature.similarities(query, gallery))]
    if "intersection" in distance_names and training_descriptors.min() < 0:
        raise LandsightError(
            "Histogram intersection is undefined for this feature's negative values. Choose another distance."
        )

    selected_names = distance_names or _DEFAULT_DISTANCE_NAMES.get(feature.name, ())
    # Keyed by function, so that a standard distance that is also a generic one appears once, under the generic name.
    names_by_function: dict[Callable[..., np.ndarray], str] = {
        function: name
        for name, function in _GENERIC_DISTANCES.items()
        if name in selected_names or function is feature.distances
    }
    if feature.distances not in names_by_function:
        names_by_function = {feature.distances: _STANDARD_DISTANCE_NAME} | names_by_function
    if feature.name == "edge-histogram":
        names_by_function[edge_histogram.compute_lire_distances] = "lire"
    hash_measures = [
        DistanceMeasure(
            f"{bit_count} bits",
            distances.compute_hamming_distances,
            SpectralHash.fit(training_descriptors, bit_count).encode,
            bit_count,
        )
        for bit_count in sorted(bit_counts or _DEFAULT_BIT_COUNTS.get(feature.name, ()))
    ]
    return [DistanceMeasure(name, function) for function, name in names_by_function.items()] + hash_measures
