"""What a decision weighs and which error rates it must meet: the input of `calibration.fit`. Imports no NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from landsight.matching.signals import FOREGROUND_SIGNALS, Signal, Stage


@dataclass(frozen=True)
class StageFitConfig:
    signals: Sequence[Signal]
    can_accept_early: bool = True
    """If false, an early exit at this stage can only reject."""
    unknown_weight: float | None = None
    """If set, the queries that reach the stage get a total weight of 1, then unknown ones are multiplied by this."""


@dataclass(frozen=True)
class FitConfig:
    stages: Mapping[Stage, StageFitConfig]
    false_accept_rate: float
    """The limit on the mean over all tasks."""
    max_task_false_accept_rate: float = 0.05
    min_threshold: float = 0.5
    """The lower bound of the fitted `min_confidence`."""
    early_exit_losses: Mapping[Stage, float] = field(default_factory=dict)
    """For each stage that may exit early, the fraction of all queries whose acceptance may be lost by that."""
    ridge_penalty: float = 0.002


def _configure_shared_background(*signals: Signal) -> StageFitConfig:
    # A fixed camera sees far more unknown objects in front of its background than enrolled ones.
    return StageFitConfig(signals, unknown_weight=4)


_SIZE_SIGNALS = (Signal.INVERSE_PHOTO_COUNT, Signal.INVERSE_LANDMARK_COUNT, Signal.LOG_LANDMARK_COUNT)
_SHORTLIST_SIGNALS = (
    *_SIZE_SIGNALS,
    Signal.CENTROID_SIMILARITY,
    Signal.BEST_PHOTO_SIMILARITY,
    Signal.RUNNER_UP_SIMILARITY,
    Signal.BACKGROUND_SIMILARITY,
)
# An embedding's margin over competitors is used only in the shortlist stage, which cannot accept: the margin is
# also large for an unknown query that resembles just one enrolled landmark.
_AUGMENTATION_SIGNALS = (
    *_SIZE_SIGNALS,
    Signal.CENTROID_SIMILARITY,
    Signal.MEAN_AUGMENTATION_SIMILARITY,
    Signal.AUGMENTATION_CONSISTENCY,
    Signal.LAYOUT_SCORE,
    Signal.CENTRAL_LAYOUT_SCORE,
    Signal.LAYOUT_MARGIN,
    Signal.MUTUAL_MATCH_FRACTION,
    Signal.NEIGHBOR_CONSISTENCY,
    Signal.COVERAGE,
    Signal.WORST_COVERAGE,
    Signal.EXCLUSIVE_COVERAGE,
)
_VLAD_SIGNALS = (
    *_SIZE_SIGNALS,
    Signal.POOLED_SIMILARITY,
    Signal.COMPETITOR_SIMILARITY,
    Signal.COMPETITOR_COLOR_SIMILARITY,
    Signal.INLIER_COUNT,
    Signal.PAIRWISE_CONSISTENCY,
    Signal.EXCLUSIVE_KEYPOINT_COUNT,
    Signal.COLOR_SIMILARITY,
)

EMBEDDING_STAGES = {
    Stage.SHORTLIST: StageFitConfig(_SHORTLIST_SIGNALS, can_accept_early=False),
    Stage.AUGMENTATIONS: StageFitConfig(_AUGMENTATION_SIGNALS),
    Stage.KEYPOINTS: StageFitConfig(
        (*_AUGMENTATION_SIGNALS, Signal.INLIER_COUNT, Signal.PAIRWISE_CONSISTENCY, Signal.COLOR_SIMILARITY)
    ),
    Stage.SHARED_BACKGROUND: _configure_shared_background(Signal.CENTROID_SIMILARITY, *FOREGROUND_SIGNALS.values()),
}
EMBEDDING_STAGES_WITH_ROI = EMBEDDING_STAGES | {Stage.ROI_REFINEMENT: EMBEDDING_STAGES[Stage.KEYPOINTS]}
"""For an `EmbeddingMatcherConfig` with `refine_roi`."""
VLAD_STAGES = {
    Stage.KEYPOINTS: StageFitConfig(_VLAD_SIGNALS),
    Stage.EXTENDED_KEYPOINTS: StageFitConfig(_VLAD_SIGNALS),
    Stage.SHARED_BACKGROUND: _configure_shared_background(
        Signal.INVERSE_LANDMARK_COUNT,
        Signal.INLIER_COUNT,
        Signal.PAIRWISE_CONSISTENCY,
        Signal.COLOR_SIMILARITY,
        Signal.COMPETITOR_COLOR_SIMILARITY,
    ),
}
