"""The topics, payloads and Home Assistant ids in docs/mqtt.md, against one `landsight run` and a real broker."""

import json
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5
from paho.mqtt.subscribeoptions import SubscribeOptions

from compatibility.schemas import ANSWER, STATE, TAUGHT, UNKNOWN_STATE, get_health_schema, infer_schema
from support.commands import run_command, run_json_command, start_command
from support.waiting import wait_until

BASE = "landsight/hall"
DISCOVERY_TOPIC = "homeassistant/device/landsight_hall/config"
SETTINGS = """
source = "simulated"
index = "index.landsight"
mqtt = { commands = true, pictures = true }
"""


class Recorder:
    """Receives the messages of other clients, with the QoS and the retain flag that their publisher set."""

    def __init__(self, broker_url):
        self.messages = []
        acknowledgments = []
        self.client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        self.client.on_message = lambda client, userdata, message: self.messages.append(message)
        self.client.on_subscribe = lambda *arguments: acknowledgments.append(arguments)
        self.client.connect("127.0.0.1", urlsplit(broker_url).port)
        self.client.subscribe("#", options=SubscribeOptions(qos=2, noLocal=True, retainAsPublished=True))
        self.client.loop_start()
        wait_until(lambda: acknowledgments)

    def wait_for_payload(self, topic, predicate=lambda payload: True, start=0):
        def find_messages():
            messages = self.messages[start:]
            return [message for message in messages if message.topic == topic and predicate(message.payload)]

        return wait_until(find_messages)[0].payload

    def send_request(self, topic, payload, response_topic):
        start = len(self.messages)
        self.client.publish(topic, payload, qos=1)
        return self.wait_for_payload(response_topic, start=start)

    def send_command(self, name, payload=""):
        return json.loads(self.send_request(f"{BASE}/command/{name}", payload, f"{BASE}/result"))


@pytest.fixture(scope="module")
def broker_url(start_broker):
    return start_broker()


@pytest.fixture(scope="module")
def recorder(broker_url):
    recorder = Recorder(broker_url)
    yield recorder
    recorder.client.disconnect()
    recorder.client.loop_stop()


@pytest.fixture(scope="module")
def start_device(dataset, broker_url, recorder, tmp_path_factory):
    @contextmanager
    def start(name):
        directory = tmp_path_factory.mktemp("mqtt")
        shutil.copy(dataset.index_path, directory / "index.landsight")
        (directory / "landsight.toml").write_text(f'name = "{name}"\n{SETTINGS}')
        with start_command("run", "--mqtt", broker_url, "--settings", directory / "landsight.toml") as child:
            recorder.wait_for_payload(f"landsight/{name}/availability", b"online".__eq__)
            yield child

    return start


@pytest.fixture(scope="module")
def device(start_device):
    with start_device("hall") as child:
        yield child


def test_discovery_message_has_the_pinned_ids_and_topics(device, recorder):
    message = json.loads(recorder.wait_for_payload(DISCOVERY_TOPIC))
    assert set(message) == {"device", "origin", "availability_topic", "components"}
    assert (message["device"]["identifiers"], message["device"]["name"]) == (["landsight_hall"], "Landsight hall")
    assert message["availability_topic"] == f"{BASE}/availability"
    components = {
        key: (options["platform"], options["unique_id"], options.get("name"))
        for key, options in message["components"].items()
    }
    # Home Assistant derives each entity id from the name.
    assert components == {
        "label": ("sensor", "landsight_hall_label", "Label"),
        "confidence": ("sensor", "landsight_hall_confidence", "Confidence"),
        "seen": ("event", "landsight_hall_seen", "Landmark seen"),
        "problem": ("binary_sensor", "landsight_hall_problem", None),
        "shutter": ("button", "landsight_hall_shutter", "Shutter"),
        "picture": ("image", "landsight_hall_picture", "Picture"),
    }
    topics = {
        f"{key}.{option}": value
        for key, options in message["components"].items()
        for option, value in options.items()
        if option.endswith("_topic")
    }
    assert topics == {
        "label.state_topic": f"{BASE}/state",
        "label.json_attributes_topic": f"{BASE}/state",
        "confidence.state_topic": f"{BASE}/state",
        "seen.state_topic": f"{BASE}/seen",
        "problem.state_topic": f"{BASE}/health",
        "problem.json_attributes_topic": f"{BASE}/health",
        "shutter.command_topic": f"{BASE}/command/shutter",
        "picture.image_topic": f"{BASE}/picture",
    }
    assert message["components"]["seen"]["event_types"] == ["landmark_seen"]


def test_watch_json_has_the_pinned_keys(device, recorder, broker_url):
    recorder.wait_for_payload(f"{BASE}/health")
    [line] = [line for line in run_json_command("watch", broker_url, "--once") if line["device"] == "hall"]
    assert (line.pop("label") is None) == (line.pop("confidence") is None)
    assert infer_schema(line) == {
        "device": str,
        "online": bool,
        "time": str,
        "problems": [],
        "version": str,
        "index_revision": int,
        "index_digest": str,
        "landmarks": int,
    }


def test_device_publishes_the_pinned_payloads(device, recorder):
    for schema in (STATE, UNKNOWN_STATE):
        recorder.wait_for_payload(f"{BASE}/state", lambda text, schema=schema: infer_schema(json.loads(text)) == schema)
    recorder.wait_for_payload(f"{BASE}/label", b"no match".__eq__)
    recorder.wait_for_payload(
        f"{BASE}/label", (b"Gull Point Lighthouse", b"Ravenhill Castle", b"Tulip Mill").__contains__
    )
    seen = json.loads(recorder.wait_for_payload(f"{BASE}/seen"))
    assert (seen.pop("event_type"), infer_schema(seen)) == ("landmark_seen", STATE)
    assert recorder.wait_for_payload(f"{BASE}/picture").startswith(b"\xff\xd8")
    health = json.loads(recorder.wait_for_payload(f"{BASE}/health"))
    assert infer_schema(health) == get_health_schema("camera", "index", "mqtt", "terminal", "control")


def test_commands_publish_the_pinned_results(device, recorder):
    assert set(recorder.send_command("shutter")) == {"command", "ok", *ANSWER}
    taught = recorder.send_command("teach", "Statue")
    assert (set(taught), taught["command"], taught["ok"]) == ({"command", "ok", *TAUGHT}, "teach", True)
    assert recorder.send_command("forget", "Statue") == {"command": "forget", "ok": True, "forgotten": "Statue"}
    failure = recorder.send_command("forget", "Statue")
    assert (type(failure.pop("error")), failure) == (str, {"command": "forget", "ok": False})


def test_topics_have_the_pinned_retain_flags_and_qos(device, recorder):
    assert recorder.send_request(f"{BASE}/ping", "", f"{BASE}/pong") == b""
    recorder.send_request("homeassistant/status", "online", DISCOVERY_TOPIC)
    recorder.send_command("shutter")
    recorder.wait_for_payload(f"{BASE}/picture")
    retained = {DISCOVERY_TOPIC, *(f"{BASE}/{name}" for name in ("state", "label", "availability", "health"))}
    transient = {f"{BASE}/{name}" for name in ("seen", "picture", "result", "ping", "pong")}
    messages = [message for message in recorder.messages if "hall" in message.topic]
    actual = {(message.topic, bool(message.retain)) for message in messages}
    assert actual == {(topic, topic in retained) for topic in retained | transient}
    assert {message.qos for message in messages if message.topic != f"{BASE}/ping"} == {1}


def test_last_will_is_offline_when_the_device_is_killed(start_device, recorder):
    with start_device("yard") as child:
        start = len(recorder.messages)
        child.kill()
        assert recorder.wait_for_payload("landsight/yard/availability", b"offline".__eq__, start)


def test_password_comes_from_the_environment_or_the_systemd_credential(start_broker, tmp_path, monkeypatch):
    url = start_broker(password="secret").replace("//", "//owner@")
    monkeypatch.setenv("LANDSIGHT_MQTT_PASSWORD", "secret")
    run_command("watch", url, "--once")
    monkeypatch.setenv("LANDSIGHT_MQTT_PASSWORD", "incorrect")
    run_command("watch", url, "--once", expected_status=1)
    (tmp_path / "mqtt-password").write_text("secret")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    run_command("watch", url, "--once")
