"""The decision cascade: each stage maps signals to one probability per candidate, against "none of these"."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from landsight.errors import LandsightError
from landsight.matching.protocol import Evidence
from landsight.matching.signals import Signal, Stage

_MAX_LOGIT = 200


@dataclass(frozen=True)
class Prediction:
    """The most probable landmark for one query."""

    group: int
    confidence: float
    is_outranked: bool
    """Whether a negative example is more probable."""

    def is_accepted(self, min_confidence: float) -> bool:
        """The accept rule. A more probable negative example rejects the landmark at any `min_confidence`."""
        return self.confidence >= min_confidence and not self.is_outranked


@dataclass(frozen=True)
class DecisionResult:
    evidence: Evidence
    """Of the last stage that was evaluated."""
    probabilities: np.ndarray
    """One per candidate."""

    @property
    def prediction(self) -> Prediction:
        best_index = np.where(self.evidence.negative_mask, -1, self.probabilities).argmax()
        confidence = float(self.probabilities[best_index])
        return Prediction(
            int(self.evidence.groups[best_index]), confidence, bool(self.probabilities.max() > confidence)
        )


@dataclass(frozen=True)
class StageModel:
    """A conditional logit model. The cascade exits if the highest probability is outside the two thresholds."""

    weights: dict[Signal, float]
    bias: float
    reject_threshold: float = 0.0
    accept_threshold: float = 1.0

    def compute_probabilities(self, evidence: Evidence) -> np.ndarray:
        signals = np.array([evidence.signals[signal] for signal in self.weights])
        return compute_open_set_softmax(np.array(list(self.weights.values())) @ signals + self.bias)

    def to_json(self) -> dict[str, Any]:
        return {
            "weights": {signal.value: weight for signal, weight in self.weights.items()},
            "bias": self.bias,
            "unknown_below": self.reject_threshold,
            "sure_above": self.accept_threshold,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> StageModel:
        weights = {Signal(name): weight for name, weight in fields["weights"].items()}
        return cls(weights, fields["bias"], fields["unknown_below"], fields["sure_above"])


@dataclass(frozen=True)
class Decision:
    stages: dict[Stage, StageModel]
    min_confidence: float

    def run_cascade(self, evidence_by_stage: Iterable[Evidence]) -> DecisionResult | None:
        """Consume `evidence_by_stage` until a stage exits early, so that later stages are never computed.

        A stage without a model only passes its signals on. Returns None if no stage with a model is reached.
        """
        result = None
        for evidence in evidence_by_stage:
            if model := self.stages.get(evidence.stage):
                result = DecisionResult(evidence, model.compute_probabilities(evidence))
                if not model.reject_threshold <= result.probabilities.max() <= model.accept_threshold:
                    break
        return result

    def to_json(self) -> dict[str, Any]:
        """The format of `parameters/<profile>.json`, and of the decision in a self-calibrated index."""
        return {
            "stages": {stage.value: model.to_json() for stage, model in self.stages.items()},
            "min_confidence": self.min_confidence,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Decision:
        try:
            stages = {Stage(name): StageModel.from_json(model) for name, model in fields["stages"].items()}
        except ValueError as error:
            raise LandsightError(f"The profile's decision cannot be loaded: {error}. Upgrade Landsight.") from error
        return cls(stages, fields["min_confidence"])


def compute_open_set_softmax(logits: np.ndarray) -> np.ndarray:
    """Softmax along the last axis, with an implicit "none" class whose logit is 0. Two equal logits get at most 0.5."""
    odds = np.exp(np.minimum(logits, _MAX_LOGIT))
    return odds / (1 + odds.sum(-1, keepdims=True))
