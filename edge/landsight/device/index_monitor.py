"""Detects an index file that is missing, damaged or locked, independently of the frame loop."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from landsight.api.index import Index
from landsight.device.periodic import run_periodically
from landsight.device.protocols import Status
from landsight.errors import LandsightError
from landsight.index import database

CHECK_INTERVAL_SECONDS = 0.25


class IndexMonitor:
    """Reads the file directly, since the frame loop may be queued behind other threads that wait for a writer."""

    def __init__(self, index: Index, read_timeout_seconds: float) -> None:
        self.status = Status(True)
        self._index, self._read_timeout_seconds = index, read_timeout_seconds

    @contextmanager
    def run_checks(self) -> Iterator[None]:
        with (
            database.limit_read_timeout(self._read_timeout_seconds),
            run_periodically(self.update_status, CHECK_INTERVAL_SECONDS),
        ):
            yield

    def update_status(self) -> None:
        try:
            check_index_file(self._index)
        except (LandsightError, OSError) as error:
            self.status = Status(False, str(error))
        else:
            self.status = Status(True)


def check_index_file(index: Index) -> None:
    """Raise if the file is unreadable. A missing file is an error only if `index` has read it before."""
    if index.revision:
        index.require_file()
