"""Log output on stderr."""

from __future__ import annotations

import logging

import click

from landsight.cli.console import print_message


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage())


def enable_logging() -> None:
    """Print the package's log records, from level INFO, until the current command ends."""
    logger, handler = logging.getLogger("landsight"), _ConsoleHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    click.get_current_context().call_on_close(lambda: logger.removeHandler(handler))
