"""Error rates and reliability diagrams for a decision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from landsight.calibration.fit import LabeledQuery, compute_balanced_weights
from landsight.recognition.decision import Decision

_CONFIDENCE_BIN_EDGES = (0.1, 0.3, 0.5, 0.65, 0.75, 0.85, 0.95)


@dataclass(frozen=True)
class QueryOutcome:
    task: str
    is_known: bool
    is_correct: bool
    """Whether the expected landmark ranks first."""
    confidence: float
    is_accepted: bool


class Rates(NamedTuple):
    true_accept_rate: float
    misidentification_rate: float
    false_accept_rate: float


def evaluate_queries(queries: Sequence[LabeledQuery], decision: Decision) -> list[QueryOutcome]:
    outcomes = []
    for query in queries:
        prediction = query.predict(decision)
        is_correct = prediction.group == query.expected_group
        is_accepted = prediction.is_accepted(decision.min_confidence)
        outcomes.append(QueryOutcome(query.task, query.is_known, is_correct, prediction.confidence, is_accepted))
    return outcomes


def compute_task_rates(outcomes: Sequence[QueryOutcome]) -> dict[str, Rates]:
    """The rates of each task, and their mean under the key "mean"."""
    tasks = dict.fromkeys(outcome.task for outcome in outcomes)
    rates = {task: _compute_rates([outcome for outcome in outcomes if outcome.task == task]) for task in tasks}
    return rates | {"mean": Rates(*map(fmean, zip(*rates.values(), strict=True)))}


def _compute_rates(outcomes: Sequence[QueryOutcome]) -> Rates:
    known_outcomes = [outcome for outcome in outcomes if outcome.is_known]
    return Rates(
        fmean(outcome.is_accepted and outcome.is_correct for outcome in known_outcomes),
        fmean(outcome.is_accepted and not outcome.is_correct for outcome in known_outcomes),
        fmean(outcome.is_accepted for outcome in outcomes if not outcome.is_known),
    )


def print_table(title: str, outcomes: Sequence[QueryOutcome]) -> None:
    print(f"\n{title:44}   named   wrong   false")
    for task, rates in compute_task_rates(outcomes).items():
        print_row(task, rates)


def print_row(title: str, rates: Rates) -> None:
    print(f"{title:44}" + "".join(f"{rate:8.3f}" for rate in rates), flush=True)


def plot_reliability(outcomes_by_profile: Mapping[str, Sequence[QueryOutcome]], path: Path) -> None:
    """Plot the fraction of correct best candidates in each confidence bin, with the queries weighted as in the fit."""
    from matplotlib.figure import Figure

    figure = Figure((5.6, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="gray", label="ideal")
    for profile_name, outcomes in outcomes_by_profile.items():
        confidences, correct_flags = np.array([(outcome.confidence, outcome.is_correct) for outcome in outcomes]).T
        bin_indices = np.digitize(confidences, _CONFIDENCE_BIN_EDGES)
        weights = compute_balanced_weights([(outcome.task, outcome.is_known) for outcome in outcomes])
        points = [
            np.average([confidences, correct_flags], 1, weights * (bin_indices == index))
            for index in np.unique(bin_indices)
        ]
        axes.plot(*np.transpose(points), "o-", markersize=4, label=profile_name)
        print(profile_name, ", ".join(f"{confidence:.2f}: {accuracy:.2f}" for confidence, accuracy in points))
    axes.set(xlabel="Confidence", ylabel="Fraction correct", title="Each set left out of its fit")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)
