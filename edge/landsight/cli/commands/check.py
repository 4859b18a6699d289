from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_json, print_result
from landsight.cli.options import index_options, json_option
from landsight.text import format_count

if TYPE_CHECKING:
    from landsight.calibration.validation import ValidationReport

_MAX_SECTION_LINE_COUNT = 15


@click.command("check")
@index_options
@json_option
def command(index_path: Path | None, settings_path: Path | None, as_json: bool) -> None:
    """Report the accuracy of the index, and confused landmarks.

    Each taught photo is recognised with itself left out of the index, and again with its landmark left out.

    \b
    Example:
      landsight check --index city.landsight
    """
    report = CommandConfig(settings_path, index_path).open_index().check()
    if as_json:
        print_json(report.to_json())
    elif not report.photos:
        print_result("The index is empty. Teach it with `landsight teach`.")
    else:
        _print_accuracy(report)
        _print_problems(report)


def _print_accuracy(report: ValidationReport) -> None:
    if report.testable:
        print_result(
            f"Leaving one photo out: {_format_rate(report.at_default.named, report.testable)} of {report.testable:,} "
            f"are named and {report.at_default.misnamed:,} misnamed; the right landmark ranks first for "
            f"{_format_rate(report.ranked_first, report.testable)}."
        )
    else:
        print_result("Every landmark has one photo, so none can be left out to measure accuracy.")
    print_result()
    _print_row("Minimum confidence", "Named", "Misnamed", "Named if untaught")
    for outcome in report.outcomes:
        _print_row(
            f"{outcome.min_confidence:.2f}" + (" (default)" if outcome == report.at_default else ""),
            _format_rate(outcome.named, report.testable),
            _format_rate(outcome.misnamed, report.testable),
            _format_rate(outcome.false, report.photos),
        )


def _format_rate(count: int, total_count: int) -> str:
    return f"{count:,} ({count / total_count:.0%})" if total_count else "-"


def _print_row(threshold: str, true_accepts: str, misidentifications: str, false_accepts: str) -> None:
    print_result(f"{threshold:<20}{true_accepts:>14}{misidentifications:>14}{false_accepts:>20}")


def _print_problems(report: ValidationReport) -> None:
    _print_section(
        "Confused pairs:",
        [
            f"{confusion.label} was taken for {confusion.taken_for} in {format_count(confusion.photos, 'photo')}"
            for confusion in report.confusions
        ],
    )
    _print_section(
        "These need more photos, from the places and in the light that the camera will see:",
        [
            f"{landmark.label}: "
            + ("only one photo" if landmark.photos == 1 else f"{landmark.named} of {landmark.photos} named")
            for landmark in sorted(report.weak, key=lambda landmark: landmark.photos == 1)
        ],
    )


def _print_section(title: str, lines: list[str]) -> None:
    if not lines:
        return
    print_result()
    print_result(title)
    for line in lines[:_MAX_SECTION_LINE_COUNT]:
        print_result(f"  {line}")
    if len(lines) > _MAX_SECTION_LINE_COUNT:
        print_result(f"  and {len(lines) - _MAX_SECTION_LINE_COUNT:,} more; --json lists them all")
