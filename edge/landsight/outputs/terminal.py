"""Prints one line to stdout per state change, as text or JSON."""

from __future__ import annotations

import json
import threading

import click

from landsight.device.protocols import Adapter, State
from landsight.outputs.messages import serialize_terminal_state
from landsight.text import escape_control_characters, format_answer


def print_state(state: State, *, as_json: bool, is_live: bool) -> None:
    """A text line starts with the local time if `is_live`, otherwise with the frame number."""
    if as_json:
        click.echo(json.dumps(serialize_terminal_state(state)))
    else:
        prefix = f"{state.time.astimezone():%H:%M:%S}" if is_live else f"frame {state.frame_number:>5}"
        click.echo(f"{prefix}  {escape_control_characters(format_answer(state.label, state.confidence))}")


class TerminalOutput(Adapter):
    """For a live source. Sets `stop_event` when the reader closes stdout, as `| head -1` does."""

    name = "terminal"

    def __init__(self, as_json: bool, stop_event: threading.Event) -> None:
        self._as_json = as_json
        self._stop_event = stop_event

    def handle_state(self, state: State) -> None:
        try:
            print_state(state, as_json=self._as_json, is_live=True)
        except BrokenPipeError:
            self._stop_event.set()
