"""Detects whether a running instance, on any machine, already publishes under a device name."""

from __future__ import annotations

import secrets
import threading
from typing import TYPE_CHECKING

from landsight.outputs.mqtt.broker import Broker
from landsight.outputs.mqtt.connection import Connection, Session
from landsight.outputs.mqtt.topics import ONLINE, DeviceTopics

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

_REPLY_TIMEOUT_SECONDS = 0.5
ONLINE_REPLY_TIMEOUT_SECONDS = 2.0
"""Applies if `availability` is online. A reply is still required: that payload stays retained after a broker crash."""


def is_name_in_use(broker: Broker, topics: DeviceTopics) -> bool:
    """Whether a message on `topics.ping` gets a reply. False if the broker is unreachable.

    The probe has a random client id and no will, so it does not affect the running instance.
    """
    pong_received, online_received = threading.Event(), threading.Event()

    def handle_message(message: MQTTMessage) -> None:
        if message.topic == topics.pong and not message.retain:
            pong_received.set()
        elif message.topic == topics.availability and message.payload == ONLINE.encode():
            online_received.set()

    session = Session([topics.availability, topics.pong], client_id=f"landsight-{secrets.token_hex(6)}")
    connection = Connection(broker, lambda: session, handle_message)
    connection.open()
    try:
        connection.attempted.wait()
        if not connection.publish(topics.ping, "", retain=False):
            return False
        return pong_received.wait(_REPLY_TIMEOUT_SECONDS) or (
            online_received.is_set() and pong_received.wait(ONLINE_REPLY_TIMEOUT_SECONDS - _REPLY_TIMEOUT_SECONDS)
        )
    finally:
        connection.close()
