from __future__ import annotations

from typing import TYPE_CHECKING

import click

from landsight.cli.console import print_json, print_message, print_result
from landsight.cli.options import json_option
from landsight.errors import LandsightError
from landsight.recognition.profile_specs import BUILT_IN_PROFILES

if TYPE_CHECKING:
    from landsight.diagnostics.bench import Measurement


@click.command("bench")
@click.option(
    "--profile",
    "profile_names",
    multiple=True,
    default=list(BUILT_IN_PROFILES),
    type=click.Choice(list(BUILT_IN_PROFILES)),
    help="Measure only this profile. Repeatable.",
)
@click.option(
    "--seconds",
    "duration_seconds",
    type=click.FloatRange(0, 3600),
    default=3,
    show_default=True,
    help="The duration of each measurement.",
)
@json_option
def command(profile_names: tuple[str, ...], duration_seconds: float, as_json: bool) -> None:
    """Measure the profiles on this device, and suggest one.

    It uses synthetic scenes and a temporary index, so it needs no camera and does not change your index.

    \b
    Example:
      landsight bench
    """
    from landsight import paths
    from landsight.diagnostics import bench, board

    print_message(f"Timing on {board.get_description()}")
    if any(paths.SERVICE_RUNTIME_DIRECTORY.glob("*.sock")):
        print_message("The service is running, which slows the measurements. To stop it: sudo systemctl stop landsight")
    measurements: list[Measurement] = []
    for profile_name in profile_names:
        try:
            measurements.extend(bench.measure_profile(profile_name, duration_seconds))
        except LandsightError as error:
            print_message(f"Skipped {profile_name}: {error}")
    if not measurements:
        raise SystemExit(1)
    suggestion = bench.select_suggestion(measurements, board.get_memory_mb())
    if as_json:
        for measurement in measurements:
            print_json(measurement.to_json() | {"suggested": measurement is suggestion})
    else:
        _print_table(measurements)
        precision_hint = f', and precision = "{suggestion.precision}" in the settings' if suggestion.precision else ""
        print_result(f"Suggested: landsight teach --profile {suggestion.profile_name}{precision_hint}")
    if (throttling_status := board.check_throttling()) and not throttling_status.ok:
        print_message(throttling_status.detail)


def _print_table(columns: list[Measurement]) -> None:
    _print_row("", [f"{column.profile_name} {column.precision or ''}".strip() for column in columns])
    for stage in dict.fromkeys(stage for column in columns for stage in column.stages_ms):
        cells = [f"{column.stages_ms[stage]:.2f}" if stage in column.stages_ms else "-" for column in columns]
        _print_row(f"{stage}, ms", cells)
    _print_row("whole frame, ms", [f"{column.frame_ms:.2f}" for column in columns])
    _print_row("frames per second", [f"{column.fps:.1f}" for column in columns])
    _print_row("peak memory, MB", [f"{column.peak_memory_mb:.0f}" for column in columns])
    print_result()


def _print_row(title: str, cells: list[str]) -> None:
    print_result(f"{title:<22}" + "".join(f"{cell:>16}" for cell in cells))
