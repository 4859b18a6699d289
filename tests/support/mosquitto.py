"""A real MQTT broker on loopback, and a subscriber that records its messages."""

import getpass
import json
import socket
import subprocess
import threading
import time
import uuid

from paho.mqtt.client import CallbackAPIVersion, Client

from support.programs import find_free_port, require_program
from support.waiting import TIMEOUT_SECONDS, wait_until


class Mosquitto:
    def __init__(self, directory):
        self.port = find_free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        self._directory = directory
        self._subscribers = []

    def start(self, *config_lines, password=None):
        """With `password`, only the user `owner` can connect."""
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", *config_lines]
        if password:
            password_path = self._directory / "passwords"
            command = [require_program("mosquitto_passwd"), "-b", "-c", password_path, "owner", password]
            subprocess.run(command, check=True)
            lines.append(f"password_file {password_path}")
        else:
            lines.append("allow_anonymous true")
        config_path = self._directory / "mosquitto.conf"
        config_path.write_text("\n".join(lines))
        self.process = subprocess.Popen([require_program("mosquitto"), "-c", config_path], stderr=subprocess.DEVNULL)
        wait_until(self._is_listening)
        return self

    def stop(self):
        """Kill the broker, as a power failure would: it publishes no wills and loses its retained messages."""
        while self._subscribers:
            self._subscribers.pop().disconnect()
        if self.process:
            self.process.kill()
            self.process.wait()

    def subscribe(self, topic="#"):
        subscriber = Subscriber(self.port, topic)
        self._subscribers.append(subscriber)
        return subscriber

    def _is_listening(self):
        with socket.socket() as probe_socket:
            return probe_socket.connect_ex(("127.0.0.1", self.port)) == 0


class Subscriber:
    """The `get_` methods return the payloads whose topic ends with the levels `suffix`, such as `hall/label`."""

    def __init__(self, port, topic):
        self.messages = []
        self.arrival_times = []
        self._barrier_topic = f"barrier/{uuid.uuid4()}"
        self._barrier_received = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_message = self._handle_message
        self._client.connect("127.0.0.1", port)
        self._client.subscribe([(topic, 0), (self._barrier_topic, 0)])
        self._client.loop_start()
        self.synchronize()

    def synchronize(self):
        """Wait for every message that the broker received before this call."""
        self._barrier_received.clear()
        self._client.publish(self._barrier_topic)
        assert self._barrier_received.wait(TIMEOUT_SECONDS)

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(TIMEOUT_SECONDS)

    def disconnect(self):
        self._client.disconnect()

    def get_payloads(self, suffix):
        return [message.payload for message in self.messages if message.topic.endswith(f"/{suffix}")]

    def get_texts(self, suffix):
        return [payload.decode() for payload in self.get_payloads(suffix)]

    def get_json(self, suffix):
        return [json.loads(payload) for payload in self.get_payloads(suffix)]

    def _handle_message(self, client, userdata, message):
        if message.topic == self._barrier_topic:
            self._barrier_received.set()
        else:
            self.arrival_times.append(time.time())
            self.messages.append(message)
