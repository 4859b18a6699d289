"""Measures the error rates under each degradation of a handheld camera: `python -m calib.handheld DATA`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from calib import report
from calib.arguments import create_parser
from calib.compositing import DegradedSample
from calib.degradations import DEGRADATIONS
from calib.evidence import run_trials
from calib.trials import LabeledSample, Trial, generate_trials
from landsight.recognition.profiles import get_profile

_TASKS = ("oxford-5", "provence-5", "museum")


def degrade_trial(trial: Trial, degradation_name: str) -> Trial:
    queries: list[LabeledSample] = [
        (DegradedSample(sample, degradation_name, seed), name)
        for seed, (sample, name) in enumerate(trial.queries)
        if isinstance(sample, Path)
    ]
    return replace(trial, task=degradation_name, queries=queries)


def main() -> None:
    arguments = create_parser(__doc__).parse_args()
    # Each task's last trial, because the handheld trials of the fit are derived from the first.
    last_trials = {trial.task: trial for trial in generate_trials(arguments.data_directory)}
    clean_trials = [replace(last_trials[task], task="clean", queries=last_trials[task].queries[::2]) for task in _TASKS]
    trials = clean_trials + [degrade_trial(trial, name) for name in DEGRADATIONS for trial in clean_trials]
    for profile in map(get_profile, arguments.profiles):
        queries = run_trials(profile.load_matcher(), trials)
        report.print_table(profile.name, report.evaluate_queries(queries, profile.decision))


if __name__ == "__main__":
    main()
