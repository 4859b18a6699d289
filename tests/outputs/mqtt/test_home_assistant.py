"""Tests against a real Home Assistant. $HOME_ASSISTANT_PYTHON names its interpreter, which .ci/run installs."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from landsight.outputs.mqtt.output import MqttOutput
from landsight.settings.mqtt import MqttSettings
from support.device import run_loop
from support.indexes import MILL
from support.programs import require_program
from support.states import create_state
from support.waiting import wait_until

PROBE_PATH = Path(__file__).with_name("home_assistant_probe.py")


class HomeAssistantProbe:
    """Records the output of a running home_assistant_probe.py."""

    def __init__(self, process):
        self.records = []
        self._process = process
        threading.Thread(target=self._read_records).start()

    def press_shutter(self):
        self._process.stdin.write("press\n")

    def get_entity(self, short_id):
        """The latest record of the entity. For `sensor.landsight_pi_label`, `short_id` is `sensor.label`."""
        assert self._process.poll() is None, "Home Assistant exited; its stderr has the cause"
        platform, key = short_id.split(".")
        records = [record for record in self.records if record.get("entity") == f"{platform}.landsight_pi_{key}"]
        return records[-1] if records else {"state": None, "label": None}

    def wait_for_state(self, short_id, expected_state):
        wait_until(lambda: self.get_entity(short_id)["state"] == expected_state)

    def _read_records(self):
        for line in self._process.stdout:
            self.records.append(json.loads(line))


@pytest.fixture
def home_assistant(broker, tmp_path):
    """Fails the test if Home Assistant logs a warning."""
    python_path = require_program(os.environ.get("HOME_ASSISTANT_PYTHON") or "$HOME_ASSISTANT_PYTHON")
    broker.start()
    (tmp_path / "configuration.yaml").touch()
    command = [python_path, "-I", PROBE_PATH, tmp_path, str(broker.port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        probe = HomeAssistantProbe(process)
        yield probe
        process.kill()
    warnings = [record["warning"] for record in probe.records if "warning" in record]
    # Home Assistant logs every entity removal as a warning, and the test disables these two entities.
    assert [warning for warning in warnings if not warning.startswith(("Removing button", "Removing image"))] == []


def test_home_assistant_discovers_device_and_accepts_any_label(home_assistant, broker, camera, index):
    output = MqttOutput(MqttSettings(url=broker.url, commands=True, pictures=True))
    with run_loop(index, camera.source, [output], name="pi", point_and_shoot=True):
        camera.show_scene(MILL)
        home_assistant.wait_for_state("sensor.label", "no match")
        home_assistant.wait_for_state("binary_sensor.problem", "off")
        home_assistant.wait_for_state("button.shutter", "unknown")
        home_assistant.wait_for_state("image.picture", "unknown")
        home_assistant.press_shutter()
        home_assistant.wait_for_state("sensor.label", MILL)
        wait_until(lambda: home_assistant.get_entity("event.landmark_seen")["label"] == MILL)
        wait_until(lambda: home_assistant.get_entity("image.picture")["state"] != "unknown")
        expected_states_by_label = {
            "unknown": '"unknown"',
            "None": '"None"',
            "a/b#": "a/b#",
            "é" * 300: "é" * 254 + "…",
            "[1]": "[1]",
        }
        for label, expected_state in expected_states_by_label.items():
            output.handle_state(create_state(label, confidence=0.876))
            home_assistant.wait_for_state("sensor.label", expected_state)
        home_assistant.wait_for_state("sensor.confidence", "88")
    home_assistant.wait_for_state("sensor.label", "unavailable")

    with run_loop(index, camera.source, [MqttOutput(MqttSettings(url=broker.url))], name="pi"):
        home_assistant.wait_for_state("sensor.label", MILL)
        home_assistant.wait_for_state("button.shutter", None)
