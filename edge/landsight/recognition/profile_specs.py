"""The table of built-in profiles. Imports no NumPy, so that the CLI can take its choices and help texts from it.

To add a profile, add a row, then run `calib.whitening` and `calib.decision` with `--profiles NAME`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from landsight.matching.signals import Stage
from landsight.matching.specs import EmbeddingMatcherConfig, EmbeddingMatcherSpec, MatcherSpec, VladMatcherSpec
from landsight.recognition.fit_configs import EMBEDDING_STAGES, EMBEDDING_STAGES_WITH_ROI, VLAD_STAGES, FitConfig

if TYPE_CHECKING:
    from landsight.features.networks.spec import NetworkSpec

DEFAULT_PROFILE_NAME = "standard"


@dataclass(frozen=True)
class ProfileSpec:
    name: str
    """Also the stem of its files in `parameters/`."""
    description: str
    """A short lower-case phrase for help texts."""
    matcher: MatcherSpec
    fit_config: FitConfig
    """Takes effect through `calib.decision`."""

    def load_network_spec(self) -> NetworkSpec | None:
        return self.matcher.load_network_spec()


_PROFILE_SPECS = (
    ProfileSpec(
        name="standard",
        description="most accurate",
        matcher=EmbeddingMatcherSpec(
            network_module="dinov2",
            descriptor_length=384,
            patch_descriptor_length=192,
            config=EmbeddingMatcherConfig(
                query_patch_count=96,
                shortlist_margin=0.16,
                compared_photo_count=5,
                verified_augmentation_count=5,
                keypoint_count=350,
                shared_background_threshold=0.07,
                refine_roi=True,
            ),
        ),
        fit_config=FitConfig(
            EMBEDDING_STAGES_WITH_ROI,
            false_accept_rate=0.017,
            min_threshold=0.7,
            early_exit_losses={Stage.SHORTLIST: 0.0002, Stage.AUGMENTATIONS: 0.001, Stage.KEYPOINTS: 0.002},
        ),
    ),
    ProfileSpec(
        name="fast",
        description="for slow devices",
        matcher=EmbeddingMatcherSpec(
            network_module="mobilenet",
            descriptor_length=256,
            patch_descriptor_length=96,
            config=EmbeddingMatcherConfig(
                query_patch_count=80,
                shortlist_margin=0,
                compared_photo_count=3,
                verified_augmentation_count=3,
                keypoint_count=1000,
                shared_background_threshold=0.16,
            ),
        ),
        fit_config=FitConfig(
            EMBEDDING_STAGES,
            false_accept_rate=0.015,
            min_threshold=0.75,
            early_exit_losses={Stage.SHORTLIST: 0.008, Stage.AUGMENTATIONS: 0.009},
        ),
    ),
    ProfileSpec(
        name="classic",
        description="needs no download",
        matcher=VladMatcherSpec(word_count=128, word_length=48),
        fit_config=FitConfig(
            VLAD_STAGES, false_accept_rate=0.012, min_threshold=0.8, early_exit_losses={Stage.KEYPOINTS: 0.006}
        ),
    ),
)

BUILT_IN_PROFILES = {spec.name: spec for spec in _PROFILE_SPECS}
"""Most accurate first: `bench` suggests the first one that suits the device."""


def format_profile_choices() -> str:
    """For help texts: `a (the default; description), b (description) or c (description)`."""
    *leading_choices, last_choice = (
        f"{spec.name} ({'the default; ' if spec.name == DEFAULT_PROFILE_NAME else ''}{spec.description})"
        for spec in BUILT_IN_PROFILES.values()
    )
    return f"{', '.join(leading_choices)} or {last_choice}"
