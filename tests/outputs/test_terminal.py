import threading
from unittest.mock import MagicMock

import pytest

from landsight.outputs.terminal import TerminalOutput, print_state
from support.states import STATE_TIME, create_state


@pytest.mark.parametrize(
    ("label", "is_live", "expected_line"),
    [
        ("Tower", False, "frame     0  Tower (97%)"),
        ("Tower\x1b[2J", False, "frame     0  Tower\\x1b[2J (97%)"),
        (None, True, f"{STATE_TIME.astimezone():%H:%M:%S}  unknown"),
    ],
)
def test_print_state_writes_frame_number_or_time_and_escaped_label(capsys, label, is_live, expected_line):
    print_state(create_state(label), as_json=False, is_live=is_live)
    assert capsys.readouterr().out == f"{expected_line}\n"


def test_terminal_output_sets_stop_event_when_stdout_is_closed(monkeypatch):
    monkeypatch.setattr("click.echo", MagicMock(side_effect=BrokenPipeError))
    stop_event = threading.Event()
    TerminalOutput(False, stop_event).handle_state(create_state("Tower"))
    assert stop_event.is_set()
