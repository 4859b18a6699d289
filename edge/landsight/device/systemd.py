"""The sd_notify protocol: readiness, status and watchdog messages. Outside a systemd service they are no-ops."""

from __future__ import annotations

import contextlib
import math
import os
import socket
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def is_service() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def send_notification(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        # Non-blocking: the next message replaces a lost one, whereas a blocked send would stop the loop.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify_socket:
            notify_socket.setblocking(False)
            notify_socket.sendto(message.encode(errors="replace"), "\0" + address[1:] if address[0] == "@" else address)


class Watchdog:
    """Feed it from the work itself. A timer would keep a hung service looking healthy."""

    def __init__(self) -> None:
        self._interval_seconds = min(1.0, int(os.environ.get("WATCHDOG_USEC") or 10**7) / 4e6)
        self._last_feed_time = -math.inf

    def feed(self) -> None:
        if (now := time.monotonic()) - self._last_feed_time >= self._interval_seconds:
            self._last_feed_time = now
            send_notification("WATCHDOG=1\nEXTEND_TIMEOUT_USEC=60000000")  # The extension applies during start-up.

    def track_progress(self, items: Iterable[T], total: int, title: str) -> Iterator[T]:
        """A `Progress` that feeds the watchdog for each item, since re-encoding a large index takes minutes."""
        for item in items:
            self.feed()
            yield item
