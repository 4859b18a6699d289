"""Features by name. A feature's module, and NumPy, are imported on demand."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from landsight.errors import LandsightError

if TYPE_CHECKING:
    import numpy as np

    from landsight.features.keypoints import Keypoints
    from landsight.frames.image import Image

# The global features, with their `max_distance`.
_MAX_DISTANCES = {
    "fcth": 100,
    "gist": 4,
    "color-layout": 250,
    "color-structure": 12_000,
    "edge-histogram": 40,
    "homogeneous-texture": 25,
    "scalable-color": 1_500,
    "sapir": 6,
}
# The local features, with their `ratio_threshold`.
_RATIO_THRESHOLDS = {"orb": 0.75, "sift": 0.6, "color-sift": 0.6, "surf": 0.5**0.5}

GLOBAL_NAMES = tuple(_MAX_DISTANCES)
LOCAL_NAMES = tuple(_RATIO_THRESHOLDS)
NAMES = GLOBAL_NAMES + LOCAL_NAMES


@dataclass(frozen=True)
class GlobalFeature:
    """A feature whose descriptor is one vector per image."""

    name: str
    describe: Callable[[Image], np.ndarray]
    distances: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """The feature's standard distance from one vector to each row of a matrix."""
    max_distance: float
    """An empirical upper bound on `distances`, which very few image pairs exceed."""
    is_local: ClassVar[bool] = False

    def similarities(self, query: np.ndarray, descriptors: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """1 − distance / `max_distance` for each of `descriptors`. Passing them as a matrix avoids a copy."""
        import numpy as np

        return 1 - self.distances(query, np.reshape(descriptors, (-1, len(query)))) / self.max_distance


@dataclass(frozen=True)
class LocalFeature:
    """A feature that has one descriptor per keypoint."""

    name: str
    describe: Callable[[Image], Keypoints]
    ratio_threshold: float
    """A keypoint matches if its nearest distance is below this fraction of its second nearest."""
    is_local: ClassVar[bool] = True

    def similarities(self, query: Keypoints, descriptors: Sequence[Keypoints]) -> np.ndarray:
        """For each of `descriptors`, the fraction of the keypoints of `query` that pass the ratio test."""
        from landsight.features.ratio_test import compute_match_fractions

        return compute_match_fractions(query, descriptors, self.ratio_threshold)


Feature = GlobalFeature | LocalFeature


def feature(name: str) -> Feature:
    validate_name(name)
    module = importlib.import_module(f"landsight.features.{name.replace('-', '_')}")
    if name in _RATIO_THRESHOLDS:
        return LocalFeature(name, module.describe, _RATIO_THRESHOLDS[name])
    return GlobalFeature(name, module.describe, module.distances, _MAX_DISTANCES[name])


def validate_name(name: str, valid_names: Sequence[str] = NAMES) -> None:
    if name not in valid_names:
        suggestions = difflib.get_close_matches(name.lower(), valid_names, n=1, cutoff=0.5)
        hint = f" Did you mean {suggestions[0]}?" if suggestions else ""
        raise LandsightError(f"There is no feature named {name!r}.{hint} Choose from: {', '.join(valid_names)}.")
