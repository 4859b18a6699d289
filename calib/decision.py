"""Fits each profile's decision and reports its error rates: `python -m calib.decision DATA`."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from calib import report
from calib.arguments import create_parser
from calib.evidence import run_trials
from calib.trials import COMPOSITE_DATASET, Trial, generate_trials
from landsight import parameters
from landsight.calibration.fit import LabeledQuery, fit_decision
from landsight.matching.signals import Signal
from landsight.recognition.decision import Decision
from landsight.recognition.fit_configs import FitConfig
from landsight.recognition.profile_specs import BUILT_IN_PROFILES, ProfileSpec
from landsight.recognition.profiles import get_profile

_ABLATED_SIGNALS = {
    "ORB": (Signal.INLIER_COUNT, Signal.PAIRWISE_CONSISTENCY, Signal.EXCLUSIVE_KEYPOINT_COUNT),
    "FCTH": (Signal.COLOR_SIMILARITY, Signal.COMPETITOR_COLOR_SIMILARITY),
}


def fit_profile(spec: ProfileSpec, queries: Sequence[LabeledQuery]) -> None:
    """Write the profile's decision to `parameters/`, and print its rates with and without each feature's signals."""
    decision = fit_decision(queries, spec.fit_config)
    _save_decision(decision, parameters.get_decision_path(spec.name))
    report.print_table(f"{spec.name}, fitted on every set", report.evaluate_queries(queries, decision))
    for feature_name, signals in _ABLATED_SIGNALS.items():
        outcomes = report.evaluate_queries(queries, fit_decision(queries, _remove_signals(spec.fit_config, signals)))
        report.print_row(f"mean without the signals of {feature_name}", report.compute_task_rates(outcomes)["mean"])


def cross_validate(
    spec: ProfileSpec, trials: Sequence[Trial], queries: Sequence[LabeledQuery], output_directory: Path | None
) -> list[report.QueryOutcome]:
    """Each dataset's outcomes under a decision, including its threshold, that was fitted without that dataset."""
    datasets_by_task = {trial.task: trial.dataset for trial in trials}
    outcomes = []
    for dataset in dict.fromkeys(datasets_by_task.values()):
        if dataset == COMPOSITE_DATASET:  # Never held out: no other dataset can train the shared-background stage.
            continue
        training_queries = [query for query in queries if datasets_by_task[query.task] != dataset]
        test_queries = [query for query in queries if datasets_by_task[query.task] == dataset]
        decision = fit_decision(training_queries, spec.fit_config)
        outcomes += report.evaluate_queries(test_queries, decision)
        if output_directory:
            _save_decision(decision, output_directory / f"{spec.name}-without-{dataset}.json")
    report.print_table(f"{spec.name}, each set left out of its fit", outcomes)
    return outcomes


def _remove_signals(config: FitConfig, removed_signals: Collection[Signal]) -> FitConfig:
    stages = {
        stage: replace(
            stage_config, signals=[signal for signal in stage_config.signals if signal not in removed_signals]
        )
        for stage, stage_config in config.stages.items()
    }
    return replace(config, stages=stages)


def _save_decision(decision: Decision, path: Path) -> None:
    path.write_text(json.dumps(decision.to_json(), indent=1) + "\n")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--held-out", type=Path, metavar="DIRECTORY", help="save the decisions fitted without each set")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw a reliability diagram")
    arguments = parser.parse_args()
    trials = generate_trials(arguments.data_directory)
    outcomes_by_profile = {}
    for name in arguments.profiles:
        queries = run_trials(get_profile(name).load_matcher(), trials)
        fit_profile(BUILT_IN_PROFILES[name], queries)
        outcomes_by_profile[name] = cross_validate(BUILT_IN_PROFILES[name], trials, queries, arguments.held_out)
    if arguments.plot:
        report.plot_reliability(outcomes_by_profile, arguments.plot)


if __name__ == "__main__":
    main()
