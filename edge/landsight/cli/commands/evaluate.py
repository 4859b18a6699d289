from __future__ import annotations

from collections.abc import Set
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from landsight.cli.console import print_json, print_message, print_result
from landsight.cli.options import EXISTING_DIRECTORY, json_option
from landsight.cli.progress import show_progress
from landsight.errors import import_extra
from landsight.features import catalog
from landsight.recognition.profile_specs import BUILT_IN_PROFILES

_OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
_OPTION_NAMES_BY_TASK = {
    "classification": {"seed", "max_photo_count"},
    "retrieval": {"distance_names", "bit_counts", "distractor_directory", "hash_training_directory"},
}


def _parse_feature_names(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        catalog.validate_name(name, (*catalog.NAMES, "all"))
    return catalog.NAMES if "all" in names else names


def _validate_output_path(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    """Fail before the evaluation, which can take long."""
    if path and not path.parent.is_dir():
        raise click.BadParameter("Its directory does not exist. Create it first.")
    return path


@click.command("evaluate")
@click.argument("directory", type=EXISTING_DIRECTORY)
@click.option(
    "--task",
    type=click.Choice(list(_OPTION_NAMES_BY_TASK)),
    help="[default: retrieval for UKBench, Holidays or any retrieval option; otherwise classification]",
)
@click.option(
    "--feature",
    "feature_names",
    multiple=True,
    callback=_parse_feature_names,
    metavar="NAME",
    help=f"Repeatable: {', '.join(catalog.NAMES)} or all.",
)
@click.option(
    "--profile", "profile_names", multiple=True, metavar="NAME", help=f"Repeatable: {', '.join(BUILT_IN_PROFILES)}."
)
@click.option(
    "--size",
    "long_sides",
    multiple=True,
    type=click.IntRange(32, 2000),
    metavar="PX",
    help="Repeatable: the photos' long side.  [default: 500, and also 240 for local features; for retrieval, 240]",
)
@click.option("--seed", type=int, metavar="N", help="Classification: the seed of the train/test split.  [default: 0]")
@click.option(
    "--max-photos",
    "max_photo_count",
    type=click.IntRange(2),
    metavar="N",
    help="Classification: use at most N photos per landmark.",
)
@click.option(
    "--distance",
    "distance_names",
    multiple=True,
    type=click.Choice(["l1", "l2", "intersection", "tanimoto"]),
    help="Retrieval, repeatable.  [default: all four for fcth and gist]",
)
@click.option(
    "--bits",
    "bit_counts",
    multiple=True,
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Retrieval, repeatable: the code length for Spectral Hashing.  [default: 32 to 192 for fcth]",
)
@click.option(
    "--distractors",
    "distractor_directory",
    type=EXISTING_DIRECTORY,
    help="Retrieval: also search among these unrelated images.",
)
@click.option(
    "--hash-photos",
    "hash_training_directory",
    type=EXISTING_DIRECTORY,
    help="Retrieval: fit the hashes on these images.  [default: the searched photos]",
)
@click.option(
    "--csv", "csv_path", type=_OUTPUT_FILE, callback=_validate_output_path, help="Also write the results as CSV."
)
@click.option(
    "--report",
    "html_path",
    type=_OUTPUT_FILE,
    callback=_validate_output_path,
    help="Also write an HTML report with plots.",
)
@click.option("--no-cache", is_flag=True, help="Do not read or write the descriptor cache.")
@json_option
def command(
    directory: Path,
    task: str | None,
    csv_path: Path | None,
    html_path: Path | None,
    no_cache: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare features and profiles on your photos.

    DIRECTORY has one subdirectory per landmark or group, or is UKBench or Holidays as published. Without --feature
    and --profile, the built-in profiles and the paper's features (except SURF) are compared.

    \b
    Examples:
      landsight evaluate photos/ --report study.html
      landsight evaluate photos/ --feature sift --feature fcth --size 240
      landsight evaluate holidays/ --distractors others/ --csv study.csv
    """
    import cv2

    from landsight.evaluation.cache import open_cache
    from landsight.evaluation.context import EvaluationContext
    from landsight.evaluation.csv_report import write_csv_report
    from landsight.evaluation.dataset import read_dataset
    from landsight.evaluation.experiments import EvaluationOptions, evaluate_classification, evaluate_retrieval
    from landsight.evaluation.text_report import format_text_report

    explicit_options = {name: value for name, value in options.items() if value not in (None, ())}
    task = _select_task(task, explicit_options.keys(), directory)
    html_report = import_extra("landsight.evaluation.html_report", "study") if html_path else None
    cv2.setNumThreads(1)  # The images are already processed in parallel.
    with nullcontext() if no_cache else open_cache() as cache:
        context = EvaluationContext(cache, show_progress, print_message)
        evaluate_dataset = evaluate_classification if task == "classification" else evaluate_retrieval
        report = evaluate_dataset(read_dataset(directory, context), EvaluationOptions(**explicit_options), context)

    if as_json:
        for failure in context.failures:
            print_json(failure.to_json())
        for result in report.results:
            print_json(result.to_json())
    if report.results:
        if not as_json:
            for line in format_text_report(report):
                print_result(line)
        if csv_path:
            write_csv_report(csv_path, report)
        if html_report:
            html_report.write_html_report(html_path, report)
    if context.failures:
        raise SystemExit(1)


def _select_task(requested_task: str | None, option_names: Set[str], directory: Path) -> str:
    from landsight.evaluation.dataset import DatasetLayout, detect_layout

    tasks = {task for task, names in _OPTION_NAMES_BY_TASK.items() if task == requested_task or option_names & names}
    if len(tasks) > 1:
        raise click.UsageError(
            "Some of these options are for classification and some for retrieval. Run each task separately."
        )
    if requested_task or (layout := detect_layout(directory)) == DatasetLayout.SUBDIRECTORIES:
        return next(iter(tasks), "classification")
    invalid_names = option_names & _OPTION_NAMES_BY_TASK["classification"]
    if flags := [parameter.opts[0] for parameter in command.params if parameter.name in invalid_names]:
        raise click.UsageError(
            f"{directory} is {layout}, a retrieval benchmark, and retrieval takes no {' or '.join(flags)}. "
            f"Remove {'them' if len(flags) > 1 else 'it'}, or add --task classification."
        )
    return "retrieval"
