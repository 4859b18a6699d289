"""Tracks the availability, state and health of every device that publishes to a broker."""

from __future__ import annotations

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from landsight.errors import LandsightError
from landsight.outputs.messages import HealthMessage, StateMessage
from landsight.outputs.mqtt.broker import Broker
from landsight.outputs.mqtt.connection import Connection, Session
from landsight.outputs.mqtt.topics import OFFLINE, ONLINE, DeviceTopics
from landsight.settings.mqtt import MqttSettings

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

_MAX_QUEUED_MESSAGE_COUNT = 1000
_IDLE_TIMEOUT_SECONDS = 1.0
_LIST_TIMEOUT_SECONDS = 3.0


@dataclass(frozen=True)
class DeviceStatus:
    """The latest messages of one device. A field keeps its default until its topic has a message."""

    name: str
    is_online: bool = False
    label: str | None = None
    confidence: float | None = None
    time: str | None = None
    """The time of the latest state change: ISO 8601, in the device's time zone."""
    problems: tuple[str, ...] = ()
    """`COMPONENT: detail` for each failing component."""
    version: str | None = None
    index_revision: int | None = None
    index_digest: str | None = None
    landmark_count: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "device": self.name,
            "online": self.is_online,
            "label": self.label,
            "confidence": self.confidence,
            "time": self.time,
            "problems": list(self.problems),
            "version": self.version,
            "index_revision": self.index_revision,
            "index_digest": self.index_digest,
            "landmarks": self.landmark_count,
        }


class FleetMonitor:
    """A context manager that subscribes to all devices under `settings.prefix`."""

    def __init__(self, settings: MqttSettings) -> None:
        self._prefix = settings.prefix
        self._statuses_by_name: dict[str, DeviceStatus] = {}
        self._messages: queue.Queue[MQTTMessage] = queue.Queue(_MAX_QUEUED_MESSAGE_COUNT)
        filters = DeviceTopics(settings.prefix, "+")
        session = Session([filters.availability, filters.state, filters.health])
        self._connection = Connection(Broker.from_settings(settings), lambda: session, self._messages.put)

    def __enter__(self) -> Self:
        self._connection.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def list_devices(self) -> list[DeviceStatus]:
        """The devices that have retained messages, sorted by name."""
        self._connection.attempted.wait()
        # MQTT does not signal the last retained message, and a busy fleet may never reach the idle timeout.
        deadline = time.monotonic() + _LIST_TIMEOUT_SECONDS
        with suppress(queue.Empty):
            while time.monotonic() < deadline:
                self._handle_message(self._messages.get(timeout=_IDLE_TIMEOUT_SECONDS))
        if error_message := self._connection.error_message:
            raise LandsightError(error_message)
        return sorted(self._statuses_by_name.values(), key=lambda status: status.name)

    def follow_changes(self) -> Iterator[DeviceStatus | str]:
        """Yield each changed status, and a message when the connection is lost or restored. Never returns."""
        is_connected = True
        while True:
            with suppress(queue.Empty):
                if status := self._handle_message(self._messages.get(timeout=_IDLE_TIMEOUT_SECONDS)):
                    yield status
            error_message = self._connection.error_message
            if is_connected != (error_message is None):
                is_connected = not is_connected
                yield error_message or "Reconnected to the broker."

    def _handle_message(self, message: MQTTMessage) -> DeviceStatus | None:
        """Return the device's status if `message` changed it. A malformed payload is ignored."""
        device_name = message.topic.split("/")[-2]
        topics, payload = DeviceTopics(self._prefix, device_name), bytes(message.payload)
        previous_status = self._statuses_by_name.get(device_name)
        apply_payload = {
            topics.availability: _apply_availability,
            topics.state: _apply_state,
            topics.health: _apply_health,
        }[message.topic]
        try:
            status = apply_payload(previous_status or DeviceStatus(device_name), payload)
        except ValueError:
            return None
        self._statuses_by_name[device_name] = status
        return None if status == previous_status else status


def _apply_availability(status: DeviceStatus, payload: bytes) -> DeviceStatus:
    if (availability := payload.decode()) not in (ONLINE, OFFLINE):
        raise ValueError(f"availability must be {ONLINE!r} or {OFFLINE!r}")
    return replace(status, is_online=availability == ONLINE)


def _apply_state(status: DeviceStatus, payload: bytes) -> DeviceStatus:
    state = StateMessage.model_validate_json(payload)
    return replace(status, label=state.label, confidence=state.confidence, time=state.time)


def _apply_health(status: DeviceStatus, payload: bytes) -> DeviceStatus:
    health = HealthMessage.model_validate_json(payload)
    index = health.index
    return replace(
        status,
        version=health.version,
        problems=tuple(f"{name}: {component.detail}" for name, component in health.parts.items() if not component.ok),
        index_revision=index.revision if index else None,
        index_digest=index.digest if index else None,
        landmark_count=index.landmarks if index else None,
    )
