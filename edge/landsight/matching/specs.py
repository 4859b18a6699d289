"""Declarative descriptions of the matchers of built-in profiles. NumPy is imported only when a matcher is created."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from landsight.features.networks.precision import Precision
from landsight.features.networks.registry import get_network_spec

if TYPE_CHECKING:
    from landsight.features.networks.spec import NetworkSpec
    from landsight.matching.protocol import Matcher


class MatcherSpec(Protocol):
    def create_matcher(self, profile_name: str, precision: Precision) -> Matcher[Any]:
        """Fitted arrays are read from `parameters/<profile_name>.npz`."""

    def load_network_spec(self) -> NetworkSpec | None:
        """The network that the matcher runs, if any."""


@dataclass(frozen=True)
class EmbeddingMatcherConfig:
    query_patch_count: int
    """Maximum number of patches per query. Enrolled augmentations always use MAX_PATCH_COUNT."""
    shortlist_margin: float
    """A landmark ranked fourth or lower is a candidate only if its similarity is within this margin of the best."""
    compared_photo_count: int
    """Photos per candidate whose augmentations are compared by global descriptor."""
    verified_augmentation_count: int
    """Augmentations per candidate that are compared by patches."""
    keypoint_count: int
    """ORB keypoints stored per photo."""
    shared_background_threshold: float = 1
    """Two candidates whose layout scores both exceed this value share a background."""
    refine_roi: bool = False
    """Whether the cascade ends with `Stage.ROI_REFINEMENT`."""


@dataclass(frozen=True)
class EmbeddingMatcherSpec:
    network_module: str
    """A module in `features/networks/`."""
    descriptor_length: int
    """Of a whitened global descriptor. It takes effect through `calib.whitening`, as does the next field."""
    patch_descriptor_length: int
    config: EmbeddingMatcherConfig

    def create_matcher(self, profile_name: str, precision: Precision) -> Matcher[Any]:
        from landsight.features.networks.network import Network
        from landsight.matching.encoders import NetworkEncoder
        from landsight.matching.matchers.embedding import EmbeddingMatcher

        return EmbeddingMatcher(NetworkEncoder(Network(self.load_network_spec(), precision), profile_name), self.config)

    def load_network_spec(self) -> NetworkSpec:
        return get_network_spec(self.network_module)


@dataclass(frozen=True)
class VladMatcherSpec:
    word_count: int
    """Size of the visual vocabulary. It takes effect through `calib.whitening`, as does the next field."""
    word_length: int

    def create_matcher(self, profile_name: str, precision: Precision) -> Matcher[Any]:
        from landsight.matching.matchers.vlad import VladMatcher

        return VladMatcher(profile_name)

    def load_network_spec(self) -> None:
        return None
