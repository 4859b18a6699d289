"""Periodic work on a background thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_JOIN_TIMEOUT_SECONDS = 3.0


@contextmanager
def run_periodically(function: Callable[[], None], interval_seconds: float) -> Iterator[None]:
    """Call `function` every `interval_seconds` until the block ends."""
    stopped = threading.Event()

    def call_until_stopped() -> None:
        while not stopped.wait(interval_seconds):
            function()

    thread = threading.Thread(target=call_until_stopped, name=function.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(_JOIN_TIMEOUT_SECONDS)
