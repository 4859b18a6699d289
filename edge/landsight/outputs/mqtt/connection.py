"""A broker connection that reconnects with exponential backoff and queues nothing while disconnected."""

from __future__ import annotations

import random
import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from landsight.errors import LandsightError, import_extra
from landsight.outputs.mqtt.broker import Broker

if TYPE_CHECKING:
    from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
    from paho.mqtt.reasoncodes import ReasonCode

MAX_UNACKNOWLEDGED_MESSAGE_COUNT = 1000
_KEEPALIVE_INTERVAL_SECONDS = 20
_MIN_RETRY_INTERVAL_SECONDS = 0.5
_MAX_RETRY_INTERVAL_SECONDS = 15.0


@dataclass(frozen=True)
class Session:
    """The parameters of one connection attempt."""

    topic_filters: Sequence[str]
    client_id: str = ""
    will: tuple[str, str] | None = None
    """The topic and payload that the broker publishes if the connection is lost."""


class Connection:
    """Each attempt uses a new paho client, because a client that reconnects resends its unacknowledged messages.

    The callbacks run on the network threads. `create_session` is called before each attempt, and can cancel it by
    raising a `LandsightError` whose message completes "The broker at HOST ...".
    """

    def __init__(
        self,
        broker: Broker,
        create_session: Callable[[], Session],
        on_message: Callable[[MQTTMessage], None],
        on_connect: Callable[[], None] = lambda: None,
    ) -> None:
        self.error_message: str | None = f"Connecting to the broker at {broker}."
        """Why there is no connection; None while connected."""
        self.attempted = threading.Event()
        """Set once an attempt has succeeded or failed."""
        self._paho = import_extra("paho.mqtt.client", "mqtt")
        self._broker = broker
        self._create_session = create_session
        self._on_message = on_message
        self._on_connect = on_connect
        self._session = Session(())
        self._client: Client | None = None
        self._disconnected = threading.Event()
        self._retry_requested = threading.Event()
        self._is_closed = False
        self._retry_interval_seconds = _MIN_RETRY_INTERVAL_SECONDS

    def open(self) -> None:
        threading.Thread(target=self._maintain_connection, name="mqtt", daemon=True).start()

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = True) -> MQTTMessageInfo | None:
        """Publish at QoS 1. Returns None if the message was dropped, as it is while disconnected."""
        if (client := self._client) is None:
            return None
        message_info = client.publish(topic, payload, qos=1, retain=retain)
        if message_info.rc == self._paho.MQTT_ERR_QUEUE_SIZE:
            # The broker has stalled. Reconnecting discards the backlog, so that it receives the current state.
            _abort_connection(client)
        return None if message_info.rc else message_info

    def close(self, timeout_seconds: float = 0) -> bool:
        """Publish the will after all pending messages, and disconnect. Returns whether the will was acknowledged.

        Half of `timeout_seconds` is for a last attempt to connect, if needed, and half for the acknowledgement.
        """
        if timeout_seconds and self._client is None:
            self.attempted.clear()
            self._retry_requested.set()
            self.attempted.wait(timeout_seconds / 2)
        is_acknowledged = False
        will = self._session.will
        if will and (message_info := self.publish(*will)):
            message_info.wait_for_publish(timeout_seconds / 2)
            is_acknowledged = message_info.is_published()
        self._is_closed = True
        self._retry_requested.set()
        if client := self._client:
            if will and not is_acknowledged:
                _abort_connection(client)
            else:
                client.disconnect()
        return is_acknowledged

    def _maintain_connection(self) -> None:
        while not self._is_closed:
            self._disconnected.clear()
            self._attempt_connection()
            self._disconnected.wait()
            # The jitter keeps a fleet from reconnecting simultaneously.
            self._retry_requested.wait(self._retry_interval_seconds * random.uniform(0.5, 1))
            self._retry_requested.clear()
            self._retry_interval_seconds = min(2 * self._retry_interval_seconds, _MAX_RETRY_INTERVAL_SECONDS)

    def _attempt_connection(self) -> None:
        try:
            self._session = self._create_session()
        except LandsightError as error:
            self._record_failure(str(error))
            return
        if self._is_closed:
            self._disconnected.set()
            return
        client = self._create_client()
        try:
            client.connect(self._broker.host, self._broker.port, _KEEPALIVE_INTERVAL_SECONDS)
        except ssl.SSLCertVerificationError as error:
            self._record_failure(
                f"has a certificate that cannot be trusted ({error.verify_message}). Check ca_file and the host."
            )
        except OSError as error:
            self._record_failure(
                f"cannot be reached ({error.strerror or error}). Check its address, and that it is running."
            )
        else:
            client.loop_start()

    def _create_client(self) -> Client:
        """The client's user data is the reason that `_handle_disconnect` reports."""
        client: Client = self._paho.Client(
            self._paho.CallbackAPIVersion.VERSION2,
            self._session.client_id,
            userdata="did not respond. Check the port, and whether it needs mqtts://.",
            reconnect_on_failure=False,
        )
        client.max_queued_messages_set(MAX_UNACKNOWLEDGED_MESSAGE_COUNT)
        # paho also accepts a password as bytes, which need not be UTF-8.
        client.username_pw_set(self._broker.username, self._broker.password)  # type: ignore[arg-type]
        client.on_connect = self._handle_connack
        client.on_disconnect = self._handle_disconnect
        client.on_message = lambda client, userdata, message: self._on_message(message)
        if self._session.will:
            client.will_set(*self._session.will, qos=1, retain=True)
        if self._broker.tls_context:
            client.tls_set_context(self._broker.tls_context)
        return client

    def _handle_connack(
        self, client: Client, userdata: str, flags: Any, reason_code: ReasonCode, properties: Any
    ) -> None:
        if reason_code.is_failure:
            client.user_data_set(f"refused the login ({reason_code}). Check the user and the password.")
        elif self._is_closed:
            client.disconnect()
        else:
            client.user_data_set("disconnected. Check that it is running, and that no other device has the same name.")
            # With Nagle's algorithm, each message of a state change would wait for the previous one's TCP ACK.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
            if self._session.topic_filters:
                client.subscribe([(topic_filter, 0) for topic_filter in self._session.topic_filters])
            self._client, self.error_message = client, None
            self._retry_interval_seconds = _MIN_RETRY_INTERVAL_SECONDS
            self._on_connect()
            self.attempted.set()

    def _handle_disconnect(self, client: Client, reason: str, *details: Any) -> None:
        client.on_disconnect = None  # paho calls it twice after a keepalive timeout.
        self._record_failure(reason)

    def _record_failure(self, reason: str) -> None:
        self._client, self.error_message = None, f"The broker at {self._broker} {reason}"
        self.attempted.set()
        self._disconnected.set()


def _abort_connection(client: Client) -> None:
    """Unlike a DISCONNECT packet, a socket shutdown waits for no queued message, and the broker publishes the will."""
    if isinstance(client_socket := client.socket(), socket.socket):
        with suppress(OSError):
            client_socket.shutdown(socket.SHUT_RDWR)
