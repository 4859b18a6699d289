"""Detects a recognition that is blocked, as opposed to one that is slow on slow hardware."""

from __future__ import annotations

import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

MIN_TIMEOUT_SECONDS = 2.5
_TIMEOUT_TO_MEDIAN_RATIO = 3
_SAMPLE_COUNT = 15


class StallDetector:
    """Thread-safe. Its timeout grows with the median of the recorded durations."""

    def __init__(self) -> None:
        self._start_times_by_thread: dict[int, float] = {}
        self._durations_seconds: deque[float] = deque(maxlen=_SAMPLE_COUNT)

    @contextmanager
    def track_operation(self) -> Iterator[None]:
        self._start_times_by_thread[threading.get_ident()] = time.monotonic()
        try:
            yield
        finally:
            del self._start_times_by_thread[threading.get_ident()]

    def record_duration(self, duration_seconds: float) -> None:
        self._durations_seconds.append(duration_seconds)

    @property
    def is_stalled(self) -> bool:
        now = time.monotonic()
        elapsed_seconds = now - min(self._start_times_by_thread.copy().values(), default=now)
        median_seconds = statistics.median_low(self._durations_seconds.copy() or [0])
        return elapsed_seconds > max(MIN_TIMEOUT_SECONDS, _TIMEOUT_TO_MEDIAN_RATIO * median_seconds)
