"""Console output: results go to stdout; messages and prompts go to stderr."""

from __future__ import annotations

import json
from contextlib import suppress

import click

from landsight.errors import PictureError
from landsight.text import escape_control_characters


def print_result(line: str = "") -> None:
    click.echo(escape_control_characters(line))


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_message(line: str) -> None:
    click.echo(escape_control_characters(line), err=True)


def print_image_error(image_path: str, error: PictureError, as_json: bool) -> None:
    """With `as_json`, the error goes to stdout, so that every input has one line there."""
    if as_json:
        print_json({"source": image_path, "error": str(error)})
    else:
        print_message(f"{image_path}: {error}")


def print_undo_hint() -> None:
    print_message("`landsight undo` reverts this.")


def require_confirmation(prompt: str) -> None:
    """Raise unless the answer on stdin is yes. End of input, as under cron, counts as no."""
    with suppress(click.Abort):
        if click.confirm(escape_control_characters(prompt), err=True):
            return
    raise click.ClickException("Nothing was changed. To proceed, answer y or add --yes.")
