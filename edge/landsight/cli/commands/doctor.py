from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_json, print_result
from landsight.cli.options import index_options, json_option, source_option
from landsight.cli.progress import show_progress
from landsight.errors import LandsightError

if TYPE_CHECKING:
    from landsight.diagnostics.doctor import CheckResult


@click.command("doctor")
@source_option
@index_options
@json_option
def command(source_spec: str | None, index_path: Path | None, settings_path: Path | None, as_json: bool) -> None:
    """Check this device, and print a fix for each error.

    It checks the settings, service, camera, model, BLAS, index, storage, screen, kiosk, permissions, temperature and
    throttling. It changes nothing. The exit status is 1 if a check fails.

    \b
    Example:
      landsight doctor
    """
    has_errors = False
    for result in _run_checks(CommandConfig(settings_path, index_path, {"source": source_spec})):
        has_errors |= result.is_failure
        if as_json:
            print_json(result.to_json())
        else:
            print_result(_format_result(result))
    if has_errors:
        raise SystemExit(1)


def _run_checks(config: CommandConfig) -> Iterator[CheckResult]:
    from landsight.device.protocols import Status
    from landsight.diagnostics import board
    from landsight.diagnostics.doctor import CheckResult, Doctor

    yield CheckResult("board", Status(True, board.get_description()))
    try:
        settings = config.settings
    except LandsightError as error:
        yield CheckResult("settings", Status(False, str(error)))
        return  # Every other check depends on the settings.
    yield CheckResult("settings", Status(True, str(config.settings_path or "the defaults")))
    yield from Doctor(settings, config.get_index_path(), show_progress).run_checks()


def _format_result(result: CheckResult) -> str:
    if result.status is None:
        outcome, detail = "-", "nothing to check"
    else:
        outcome, detail = "ok" if result.status.ok else "FAULT", result.status.detail
    return f"{outcome:<7}{result.component:<13}{detail}".rstrip()
