"""Fits a decision to labeled queries. Used by `calib/` for built-in profiles, and by self-calibration."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from landsight.matching.protocol import Evidence
from landsight.matching.signals import Stage
from landsight.recognition.decision import Decision, Prediction, StageModel, compute_open_set_softmax
from landsight.recognition.fit_configs import FitConfig, StageFitConfig

_MAX_NEWTON_STEP_COUNT = 25
_DECIMAL_PLACES = 4
_MAX_REJECT_THRESHOLD = 0.5
_MIN_ACCEPT_THRESHOLD = 0.9
# A false accept is worse than a false reject, so early accepts get a smaller error budget than early rejects.
_EARLY_ACCEPT_LOSS_DIVISOR = 10


@dataclass(frozen=True)
class LabeledQuery:
    evidence_by_stage: list[Evidence]
    """Every stage that the matcher yields, without early exits."""
    expected_group: int | None
    """None for an unknown query, which must be rejected."""
    task: str = ""
    """All tasks have equal weight, and so do the known and the unknown queries within a task."""

    @property
    def is_known(self) -> bool:
        return self.expected_group is not None

    def find_evidence(self, stage: Stage) -> Evidence | None:
        return next((evidence for evidence in self.evidence_by_stage if evidence.stage == stage), None)

    def predict(self, decision: Decision) -> Prediction:
        result = decision.run_cascade(self.evidence_by_stage)
        assert result is not None
        return result.prediction


def fit_decision(queries: Sequence[LabeledQuery], config: FitConfig) -> Decision:
    """Fit each stage's weights, then the early-exit thresholds, then `min_confidence` for the resulting cascade."""
    weights = _compute_query_weights(queries)
    models = {
        stage: _fit_stage(queries, weights, stage, stage_config, config.ridge_penalty)
        for stage, stage_config in config.stages.items()
    }
    # No stage has thresholds yet, so these are the confidences without early exits.
    final_confidences = _compute_confidences(queries, models)
    accepted_mask = final_confidences >= _fit_threshold(queries, final_confidences, config)
    known_mask = np.array([query.is_known for query in queries])
    for stage, loss in config.early_exit_losses.items():
        reached_mask = np.array([query.find_evidence(stage) is not None for query in queries])
        confidences = np.zeros(len(queries))
        confidences[reached_mask] = _compute_confidences(list(compress(queries, reached_mask)), {stage: models[stage]})
        known_accept_weights = weights * (reached_mask & accepted_mask & known_mask)
        reject_threshold = min(_find_weighted_quantile(confidences, known_accept_weights, loss), _MAX_REJECT_THRESHOLD)
        accept_threshold: float = 1
        if config.stages[stage].can_accept_early:
            true_reject_weights = weights * (reached_mask & ~accepted_mask & ~known_mask)
            quantile = -_find_weighted_quantile(-confidences, true_reject_weights, loss / _EARLY_ACCEPT_LOSS_DIVISOR)
            accept_threshold = max(quantile, _MIN_ACCEPT_THRESHOLD)
        models[stage] = replace(
            models[stage],
            reject_threshold=round(reject_threshold, _DECIMAL_PLACES),
            accept_threshold=round(accept_threshold, _DECIMAL_PLACES),
        )
    return Decision(models, _fit_threshold(queries, _compute_confidences(queries, models), config))


def compute_balanced_weights(classes: Sequence[Hashable]) -> np.ndarray:
    """One weight per element of `classes`. They sum to 1, and each class has the same total."""
    class_sizes = Counter(classes)
    return np.array([1 / class_sizes[key] / len(class_sizes) for key in classes])


def _compute_query_weights(queries: Sequence[LabeledQuery]) -> np.ndarray:
    return compute_balanced_weights([(query.task, query.is_known) for query in queries])


def _compute_confidences(queries: Sequence[LabeledQuery], models: dict[Stage, StageModel]) -> np.ndarray:
    decision = Decision(models, min_confidence=0)
    return np.array([query.predict(decision).confidence for query in queries])


def _fit_stage(
    queries: Sequence[LabeledQuery], weights: np.ndarray, stage: Stage, config: StageFitConfig, ridge_penalty: float
) -> StageModel:
    samples = [(query, evidence) for query in queries if (evidence := query.find_evidence(stage))]
    weights = weights[[query.find_evidence(stage) is not None for query in queries]]
    if config.unknown_weight is not None:
        weights = weights / weights.sum() * [1 if query.is_known else config.unknown_weight for query, _ in samples]
    shape = len(samples), max(len(evidence.groups) for _, evidence in samples)
    values, candidate_mask, targets = np.zeros((*shape, len(config.signals))), np.zeros(shape, bool), np.zeros(shape)
    for row, (query, evidence) in enumerate(samples):
        candidate_count = len(evidence.groups)
        values[row, :candidate_count] = np.transpose([evidence.signals[signal] for signal in config.signals])
        targets[row, :candidate_count] = evidence.groups == query.expected_group
        # For an unknown query, a negative example is as correct as "none", so it is left out of the likelihood.
        candidate_mask[row, :candidate_count] = True if query.is_known else ~evidence.negative_mask
    means, deviations = values[candidate_mask].mean(0), values[candidate_mask].std(0) + 1e-9
    inputs = np.dstack([(values - means) / deviations, np.ones(shape)])
    coefficients = _maximize_likelihood(inputs, candidate_mask, targets, weights, ridge_penalty)
    slopes = coefficients[:-1] / deviations
    return StageModel(
        dict(zip(config.signals, slopes.round(_DECIMAL_PLACES).tolist(), strict=True)),
        round(coefficients[-1] - slopes @ means, _DECIMAL_PLACES),
    )


def _maximize_likelihood(
    inputs: np.ndarray, candidate_mask: np.ndarray, targets: np.ndarray, weights: np.ndarray, ridge_penalty: float
) -> np.ndarray:
    """Damped Newton's method. `inputs` is queries × candidates × signals; the last signal is the intercept's 1."""
    input_count = inputs.shape[2]
    penalty = ridge_penalty * np.diag([1.0] * (input_count - 1) + [0.01])  # The intercept is barely penalized.
    flat_inputs = inputs.reshape(-1, input_count)
    coefficients = np.zeros(input_count)
    for _ in range(_MAX_NEWTON_STEP_COUNT):
        probabilities = compute_open_set_softmax(np.where(candidate_mask, inputs @ coefficients, -np.inf))
        expected_inputs = np.einsum("qc,qcs->qs", probabilities, inputs)
        gradient = ((probabilities - targets) * weights[:, None]).ravel() @ flat_inputs + penalty @ coefficients
        second_moment = (flat_inputs.T * (probabilities * weights[:, None]).ravel()) @ flat_inputs
        hessian = second_moment - (expected_inputs.T * weights) @ expected_inputs
        step = np.linalg.solve(hessian + penalty, gradient)
        coefficients -= step / max(1, np.linalg.norm(step) / 2)
        if np.abs(step).max() < 1e-5:
            break
    return coefficients


def _fit_threshold(queries: Sequence[LabeledQuery], confidences: np.ndarray, config: FitConfig) -> float:
    """The lowest multiple of 0.01 that meets the false accept rate overall and in each task."""
    unknown_mask = np.array([not query.is_known for query in queries])
    tasks = np.array([query.task for query in queries])
    unknown_weights = _compute_query_weights(queries) * unknown_mask
    limits = [(unknown_weights, config.false_accept_rate)] + [
        (unknown_weights * (tasks == task), config.max_task_false_accept_rate) for task in set(tasks[unknown_mask])
    ]
    threshold = max(-_find_weighted_quantile(-confidences, weights / weights.sum(), rate) for weights, rate in limits)
    return max(config.min_threshold, float(np.floor(threshold * 100 + 1) / 100))


def _find_weighted_quantile(values: np.ndarray, weights: np.ndarray, max_weight: float) -> float:
    """The highest of `values` such that the lower ones have a total weight of at most `max_weight`."""
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order])[:-1], max_weight, "right")]])
