"""Publishes the device's state and health under `<prefix>/<device>/`, and receives its commands."""

from __future__ import annotations

import itertools
import json
import logging
import queue
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from landsight.device.protocols import Adapter, Device, State, Status
from landsight.errors import LandsightError
from landsight.frames.pictures import encode_jpeg
from landsight.outputs.messages import HealthReporter, serialize_state
from landsight.outputs.mqtt.broker import Broker
from landsight.outputs.mqtt.commands import build_error_result, execute_command
from landsight.outputs.mqtt.connection import Connection, Session
from landsight.outputs.mqtt.discovery import build_discovery_message, build_discovery_topic
from landsight.outputs.mqtt.probe import ONLINE_REPLY_TIMEOUT_SECONDS, is_name_in_use
from landsight.outputs.mqtt.topics import OFFLINE, ONLINE, SEEN_EVENT_TYPE, DeviceTopics, format_label_payload
from landsight.settings.mqtt import MqttCommand, MqttSettings

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

_MAX_QUEUED_COMMAND_COUNT = 8
_BROKER_TIMEOUT_SECONDS = 4.0
_POLL_INTERVAL_SECONDS = 1.0
_FIRST_STATE_TIMEOUT_SECONDS = 3.0

log = logging.getLogger(__name__)


class MqttOutput(Adapter):
    """If another instance uses the device's name, this one uses a derived name, or waits if `wait_for_name`."""

    name = "mqtt"

    def __init__(self, settings: MqttSettings, *, wait_for_name: bool = False) -> None:
        self._settings = settings
        self._can_rename = not wait_for_name
        self._broker = Broker.from_settings(settings)
        self._home_assistant_status_topic = f"{settings.discovery_prefix}/status"
        self._commands: queue.Queue[tuple[MqttCommand, bytes]] = queue.Queue(_MAX_QUEUED_COMMAND_COUNT)
        # Held while publishing, so that `_publish_initial_state` cannot send an old state after a newer one.
        self._lock = threading.RLock()
        self._state: State | None = None
        self._published_health: dict[str, Any] | None = None
        self._connection: Connection | None = None
        self._closing = threading.Event()

    def start(self, device: Device) -> None:
        self._device = device
        self._device_name = device.name
        self._health_reporter = HealthReporter(device)
        self._connection = Connection(self._broker, self._create_session, self._handle_message, self._handle_connect)
        self._connection.open()
        # Separate threads, so that a command that waits for the index does not delay the health message.
        threading.Thread(target=self._process_commands, name="mqtt-commands", daemon=True).start()
        threading.Thread(target=self._report_health, name="mqtt-health", daemon=True).start()

    def handle_state(self, state: State) -> None:
        assert self._connection
        if self._state is None:
            # Otherwise a recording could end, and its states be dropped, before the connection is established.
            self._connection.attempted.wait(_BROKER_TIMEOUT_SECONDS + ONLINE_REPLY_TIMEOUT_SECONDS)
        with self._lock:
            self._update_state(state)
            if state.label is not None:
                self._publish_seen_event(state)

    def get_status(self) -> Status:
        error_message = self._connection.error_message if self._connection else None
        is_connecting = not (self._connection and self._connection.attempted.is_set())
        detail = error_message or f"Connected to the broker at {self._broker}."
        return Status(is_connecting or not error_message, detail)

    def close(self) -> None:
        with self._lock:
            if self._closing.is_set():
                return
            self._closing.set()
        if self._connection and not self._connection.close(_BROKER_TIMEOUT_SECONDS):
            reason = self._connection.error_message or "The broker has stalled."
            log.warning("The last state was not delivered. %s", reason)

    @property
    def _topics(self) -> DeviceTopics:
        return DeviceTopics(self._settings.prefix, self._device_name)

    @property
    def _commands_by_topic(self) -> dict[str, MqttCommand]:
        return {self._topics.build_command_topic(command): command for command in self._settings.commands}

    def _create_session(self) -> Session:
        """Probes before every attempt, because a broker disconnects the older of two clients with the same id."""
        if is_name_in_use(self._broker, self._topics):
            if not self._can_rename:
                raise LandsightError(
                    f"has another Landsight named {self._device_name}. Stop that one, or give each a different `name`."
                )
            self._choose_instance_name()
        return Session(
            [*self._commands_by_topic, self._topics.ping, self._home_assistant_status_topic],
            client_id=f"{self._settings.prefix}-{self._device_name}",
            will=(self._topics.availability, OFFLINE),
        )

    def _choose_instance_name(self) -> None:
        """A second instance is temporary, so it accepts no commands and registers no device in Home Assistant."""
        self._settings = self._settings.model_copy(update={"commands": (), "home_assistant": False})
        names = (f"{self._device.name}-instance-{number}" for number in itertools.count(2))
        self._device_name = next(
            name for name in names if not is_name_in_use(self._broker, DeviceTopics(self._settings.prefix, name))
        )
        log.info(
            "%s: Another Landsight is named %s, so this one is %s.", self.name, self._device.name, self._device_name
        )

    def _handle_connect(self) -> None:
        self._can_rename = False  # From here on, subscribers depend on the name.
        self._publish_initial_state()

    def _handle_message(self, message: MQTTMessage) -> None:
        if message.retain:  # A retained command would be executed again after every reconnection.
            return
        if message.topic == self._topics.ping:
            self._publish_message(self._topics.pong, "", retain=False)
        elif message.topic == self._home_assistant_status_topic:
            if message.payload == b"online" and self._settings.home_assistant:
                self._publish_initial_state()
        elif command := self._commands_by_topic.get(message.topic):
            try:
                self._commands.put_nowait((command, bytes(message.payload)))
            except queue.Full:
                error_message = f"{_MAX_QUEUED_COMMAND_COUNT} commands are already queued. Send it again later."
                self._publish_message(self._topics.result, build_error_result(command, error_message), retain=False)

    def _process_commands(self) -> None:
        while not self._closing.is_set():
            with suppress(queue.Empty):
                command, payload = self._commands.get(timeout=_POLL_INTERVAL_SECONDS)
                result = execute_command(self._device, command, payload)
                self._publish_message(self._topics.result, result, retain=False)

    def _report_health(self) -> None:
        while not self._closing.is_set():
            health = self._health_reporter.build_message().model_dump() | {"device": self._device_name}
            with self._lock:
                if health != self._published_health:
                    self._published_health = health
                    self._publish_message(self._topics.health, health)
                # A device that waits for its shutter or its camera sends no state, but must still appear online.
                if self._state is None and self._device.get_health().uptime_seconds > _FIRST_STATE_TIMEOUT_SECONDS:
                    self._update_state(self._device.get_state())
            self._closing.wait(_POLL_INTERVAL_SECONDS)

    def _update_state(self, state: State) -> None:
        previous_state, self._state = self._state, state
        if previous_state is None:
            self._publish_initial_state()
        else:
            self._publish_state(state)

    def _publish_initial_state(self) -> None:
        """Publish discovery, the current state and availability, and have `_report_health` publish again.

        Does nothing before the first state: `online` would make the state retained from an earlier run look current.
        """
        with self._lock:
            if self._state is None:
                return
            if self._settings.home_assistant:
                self._publish_message(
                    build_discovery_topic(self._settings, self._device_name),
                    build_discovery_message(self._settings, self._device_name),
                )
            self._publish_state(self._state)
            self._published_health = None
            self._publish_message(self._topics.availability, OFFLINE if self._closing.is_set() else ONLINE)

    def _publish_state(self, state: State) -> None:
        self._publish_message(self._topics.state, serialize_state(state))
        self._publish_message(self._topics.label, format_label_payload(state.label))

    def _publish_seen_event(self, state: State) -> None:
        event = {"event_type": SEEN_EVENT_TYPE} | serialize_state(state)
        self._publish_message(self._topics.seen, event, retain=False)
        snapshot = self._device.get_snapshot() if self._settings.pictures else None
        if snapshot and snapshot.answer.id == state.landmark_id:
            self._publish_message(self._topics.image, encode_jpeg(snapshot.image), retain=False)

    def _publish_message(self, topic: str, payload: str | bytes | dict[str, Any], *, retain: bool = True) -> None:
        assert self._connection
        self._connection.publish(topic, json.dumps(payload) if isinstance(payload, dict) else payload, retain=retain)
