"""Server-sent events for many subscribers. A slow subscriber does not block the others."""

from __future__ import annotations

import asyncio
import json
from collections import deque
from collections.abc import AsyncGenerator

_BACKLOG_SIZE = 64
_PING_INTERVAL_SECONDS = 3


class EventBroadcaster:
    """Not thread-safe: call its methods on the event loop's thread."""

    def __init__(self) -> None:
        self.subscriber_count = 0
        self._latest_messages: dict[str, bytes] = {}
        self._backlog: deque[bytes] = deque(maxlen=_BACKLOG_SIZE)
        self._published_count = 0
        self._updated = asyncio.Event()
        self._is_closed = False

    def publish_event(self, event_name: str, value: object) -> None:
        """Send `value` as JSON to every subscriber, unless it equals the latest value of `event_name`."""
        message = _encode_event(event_name, value)
        if message != self._latest_messages.get(event_name):
            self._latest_messages[event_name] = message
            self._backlog.append(message)
            self._published_count += 1
            self._notify_subscribers()

    def close(self) -> None:
        self._is_closed = True
        self._notify_subscribers()

    async def subscribe(self) -> AsyncGenerator[bytes, None]:
        """Yield the latest event of each name, then every new event.

        A subscriber that lags by more than `_BACKLOG_SIZE` events skips to the latest event of each name.
        """
        delivered_count = -_BACKLOG_SIZE - 1  # A new subscriber starts as a lagging one.
        self.subscriber_count += 1
        try:
            while delivered_count != self._published_count or not self._is_closed:
                pending_count, delivered_count = self._published_count - delivered_count, self._published_count
                if pending_count > _BACKLOG_SIZE:
                    yield b"".join(self._latest_messages.values())
                elif pending_count:
                    yield b"".join(list(self._backlog)[-pending_count:])
                else:
                    try:
                        async with asyncio.timeout(_PING_INTERVAL_SECONDS):
                            await self._updated.wait()
                    except TimeoutError:
                        yield _encode_event("ping", None)
        finally:
            self.subscriber_count -= 1

    def _notify_subscribers(self) -> None:
        self._updated.set()
        self._updated = asyncio.Event()


def _encode_event(event_name: str, value: object) -> bytes:
    return f"event: {event_name}\ndata: {json.dumps(value)}\n\n".encode()
