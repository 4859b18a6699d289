"""A trial, or any second `run`, beside a device that uses the same settings and a real broker."""

import cv2
import pytest

from landsight.device.trial import restrict_trial_settings
from landsight.outputs.mqtt.output import MqttOutput
from landsight.outputs.web.output import WebOutput
from landsight.settings.mqtt import MqttSettings
from landsight.settings.root import Settings
from landsight.settings.web import WebSettings
from landsight.sources.resolve import resolve_source
from support.commands import run_command, start_command
from support.device import FakeCamera, draw_frames, run_loop
from support.indexes import CASTLE, MILL
from support.waiting import TIMEOUT_SECONDS, wait_until

pytestmark = pytest.mark.usefixtures("short_retry_intervals", "socket_directory")


@pytest.fixture
def broker(broker):
    return broker.start()


@pytest.fixture
def recording_directory(tmp_path):
    (directory := tmp_path / "recording").mkdir()
    for frame_number, image in enumerate(draw_frames((MILL, 4))):
        cv2.imwrite(str(directory / f"{frame_number}.jpg"), image)
    return directory


@pytest.fixture
def settings_path(index, broker, tmp_path):
    """The settings of the device `hall`, which is running and sees the castle."""
    subscriber, web = broker.subscribe(), WebOutput(WebSettings(port=0))
    mqtt = MqttOutput(MqttSettings(url=broker.url, commands=True))
    with run_loop(index, FakeCamera(CASTLE).source, [web, mqtt], name="hall"):
        wait_until(lambda: subscriber.get_json("seen") and subscriber.get_json("health"))
        (path := tmp_path / "landsight.toml").write_text(
            f"name = 'hall'\nindex = '{index.path}'\nbutton = 17\nled = 27\n"
            f"[screen]\npanel = 'framebuffer'\nframebuffer = 'fb9'\n[web]\nport = {web.port}\n"
            f"[mqtt]\nurl = '{broker.url}'\ncommands = true\n"
        )
        yield path


def get_live_topics(subscriber):
    subscriber.synchronize()
    return {message.topic for message in subscriber.messages if not message.retain}


def test_recording_uses_none_of_the_outputs_in_the_settings(broker, settings_path, recording_directory):
    subscriber = broker.subscribe()
    result = run_command("run", "--settings", settings_path, "--source", recording_directory)
    assert MILL in result.stdout
    assert get_live_topics(subscriber) <= {"landsight/hall/health"}
    assert "[mqtt] (use --mqtt URL), [web] (use --web PORT), [screen], button, led" in result.stderr
    assert "screen:" not in result.stderr


@pytest.mark.parametrize("source_flags", [["--source", "simulated"], []], ids=["flag", "settings"])
def test_simulated_camera_does_not_publish_without_the_mqtt_flag(index, broker, tmp_path, source_flags):
    (path := tmp_path / "landsight.toml").write_text(f"source = 'simulated'\n[mqtt]\nurl = '{broker.url}'")
    subscriber = broker.subscribe()
    with start_command("run", "--settings", path, "--index", index.path, "--json", *source_flags) as process:
        wait_until(lambda: process.read_json()["label"])
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert get_live_topics(subscriber) == set()


def test_recording_with_the_mqtt_flag_leaves_the_device_connected(broker, settings_path, recording_directory):
    subscriber = broker.subscribe()
    result = run_command("run", "--settings", settings_path, "--source", recording_directory, "--mqtt", broker.url)
    other_topics = {topic for topic in get_live_topics(subscriber) if "/hall-instance-2/" not in topic}
    assert other_topics <= {"landsight/hall/ping", "landsight/hall/pong", "landsight/hall/health"}
    assert subscriber.get_texts("hall-instance-2/label")[-1] == MILL
    assert (subscriber.get_texts("hall/availability"), subscriber.get_texts("hall/label")) == (["online"], [CASTLE])
    assert "this one is hall-instance-2" in result.stderr


def test_second_instance_has_a_separate_last_will_and_no_commands(index, broker, settings_path, tmp_path):
    index.backup(other_index_path := tmp_path / "other.landsight")
    (path := tmp_path / "second.toml").write_text("name = 'hall'\nsource = 'simulated'\n[mqtt]\ncommands = true")
    subscriber = broker.subscribe()
    with start_command("run", "--settings", path, "--index", other_index_path, "--mqtt", broker.url):
        wait_until(lambda: subscriber.get_texts("hall-instance-2/availability") == ["online"])
        subscriber.publish("landsight/hall-instance-2/command/forget", MILL)
        subscriber.publish("landsight/hall/command/shutter", "")
        wait_until(lambda: subscriber.get_json("hall/result"))
    wait_until(lambda: subscriber.get_texts("hall-instance-2/availability") == ["online", "offline"])
    assert subscriber.get_texts("hall/availability") == ["online"]
    assert [result["command"] for result in subscriber.get_json("result")] == ["shutter"]
    assert len(subscriber.get_json("config")) == 1


def test_service_waits_until_its_name_is_free(index, broker):
    subscriber, settings = broker.subscribe(), MqttSettings(url=broker.url)
    first_output, service_output = MqttOutput(settings), MqttOutput(settings, wait_for_name=True)
    with run_loop(index, FakeCamera(CASTLE).source, [first_output], name="hall"):
        wait_until(lambda: subscriber.get_texts("label") == [CASTLE])
        with run_loop(index, FakeCamera(MILL).source, [service_output], name="hall") as service:
            wait_until(lambda: "has another Landsight named hall" in service.get_health().components["mqtt"].detail)
            assert subscriber.get_texts("availability") == ["online"]
            first_output.close()
            wait_until(lambda: subscriber.get_texts("hall/label") == [CASTLE, MILL])


def test_stale_retained_availability_does_not_reserve_the_name(index, broker):
    subscriber = broker.subscribe()
    subscriber.publish("landsight/hall/availability", "online", retain=True)
    with run_loop(index, FakeCamera(CASTLE).source, [MqttOutput(MqttSettings(url=broker.url))], name="hall"):
        wait_until(lambda: subscriber.get_texts("hall/label")[-1:] == [CASTLE])


@pytest.mark.parametrize(
    ("source", "flags", "expected_outputs"),
    [
        ("usb", ["source"], {"screen", "pins", "web", "mqtt", "commands"}),
        ("simulated", [], {"screen", "pins", "web"}),
        ("simulated", ["mqtt"], {"screen", "pins", "web", "mqtt", "commands"}),
        ("simulated", ["source"], set()),
        ("simulated", ["source", "mqtt", "web"], {"mqtt", "web"}),
    ],
)
def test_restrict_trial_settings_retains_only_the_requested_outputs(source, flags, expected_outputs):
    sections = {"screen": {"panel": "st7789"}, "web": {"port": 0}, "mqtt": {"url": "mqtt://broker", "commands": True}}
    settings = restrict_trial_settings(Settings(source=source, button=17, **sections), resolve_source(source), flags)
    outputs = {
        "screen": settings.screen.is_enabled,
        "pins": settings.button,
        "web": settings.web.port is not None,
        "mqtt": settings.mqtt.url,
        "commands": settings.mqtt.url and settings.mqtt.commands,
    }
    assert {output for output, is_enabled in outputs.items() if is_enabled} == expected_outputs
