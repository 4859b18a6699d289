import jinja2
import pytest

from landsight.outputs.mqtt.discovery import build_discovery_message
from landsight.settings.mqtt import MqttSettings
from support.waiting import wait_until


def test_discovery_is_republished_when_home_assistant_starts(broker, start_output):
    subscriber = broker.start().subscribe()
    start_output("first")
    wait_until(lambda: subscriber.get_json("config"))  # The output subscribes before it publishes this.
    subscriber.publish("homeassistant/status", "online")
    wait_until(lambda: len(subscriber.get_json("config")) == 2 and subscriber.get_texts("label") == ["first", "first"])
    assert len(subscriber.get_json("seen")) == 1


@pytest.mark.parametrize(
    ("label", "expected_state"),
    [
        (None, "no match"),
        *((word, f'"{word}"') for word in ("no match", "unknown", "unavailable", "None")),
        ("a/b# {{ 1 }}", "a/b# {{ 1 }}"),
        ("x" * 255, "x" * 255),
        ("é" * 300, "é" * 254 + "…"),
    ],
)
def test_label_template_quotes_reserved_states_and_truncates_long_labels(label, expected_state):
    template = build_discovery_message(MqttSettings(), "pi")["components"]["label"]["value_template"]
    assert jinja2.Template(template).render(value_json={"label": label}) == expected_state
