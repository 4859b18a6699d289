"""The loop as a service: systemd notifications, signals, the keyboard and the control socket."""

import json
import signal
import socket
import stat
import sys

import pytest

from landsight import Index, paths
from landsight.controls.socket_client import find_running_service, list_socket_paths
from landsight.controls.socket_server import ControlServer
from landsight.frames.pictures import read_image
from support.commands import run_command, run_json_command, start_command
from support.device import FakeCamera, run_loop
from support.indexes import BRIDGE, CASTLE
from support.waiting import TIMEOUT_SECONDS, wait_until

pytestmark = [
    pytest.mark.usefixtures("short_retry_intervals", "socket_directory"),
    pytest.mark.skipif(sys.platform == "win32", reason="it needs Unix sockets and signals"),
]


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_service_notifies_systemd_and_stops_cleanly_on_a_signal(index, systemd, stop_signal):
    with start_command("run", "--source", "simulated", "--index", index.path, "--json") as process:
        wait_until(lambda: systemd.count_messages("READY=1") and systemd.count_messages("WATCHDOG=1") > 1)
        wait_until(lambda: process.read_json()["label"])
        process.send_signal(stop_signal)
        wait_until(lambda: systemd.count_messages("STOPPING=1"))
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert process.read_json()["label"] is None
        assert process.stderr.read() == ""
    assert not any(path.exists() for path in list_socket_paths(index.path))


def test_watchdog_is_fed_while_the_camera_is_unplugged_but_not_while_it_hangs(index, systemd, monkeypatch):
    camera = FakeCamera()
    camera.unplug()
    with run_loop(index, camera.source) as device:
        wait_until(lambda: systemd.count_messages("STATUS=The camera is unplugged."))
        wait_until(lambda: systemd.count_messages("WATCHDOG=1") > 2)
        camera.hang()
        wait_until(lambda: camera.is_hanging)
        monkeypatch.setattr("landsight.device.camera.HANG_TIMEOUT_SECONDS", 0)
        start_seconds = device.get_health().uptime_seconds
        feed_count = systemd.count_messages("WATCHDOG=1")
        wait_until(lambda: device.get_health().uptime_seconds > start_seconds + 0.5)
        assert systemd.count_messages("WATCHDOG=1") <= feed_count + 1
        camera.show_scene(None)


def test_keyboard_triggers_the_shutter_enrolls_and_quits(index):
    with start_command("run", "--source", "simulated", "--point-and-shoot", "--index", index.path, "--json") as process:
        process.stdin.write("\nwhat\nt Tür am See\nq\n")
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert set(process.read_json()) >= {"label", "confidence", "frame"}
        assert "Taught Tür am See." in process.stderr.read()
    assert "Tür am See" in [landmark.name for landmark in index.landmarks()]


def test_commands_use_the_camera_of_the_running_service(index, tmp_path):
    camera = FakeCamera(BRIDGE)
    with run_loop(index, camera.source, [ControlServer()], point_and_shoot=True) as device:
        assert run_command("shutter", "--index", index.path).stdout == "unknown\n"
        assert "1 new photo" in run_command("teach", "--camera", "--name", "Bridge", "--index", index.path).stdout
        (answer,) = run_json_command("shutter", "--save", tmp_path / "frame.jpg", "--index", index.path)
        assert answer["label"] == "Bridge"
        assert device.get_state().label == "Bridge"
        assert read_image(tmp_path / "frame.jpg").shape == (480, 640, 3)
        camera.show_scene(None)
        run_command("teach", "--camera", "--ignore", "--index", index.path)
        assert index.photos()[-1].landmark_id is None
        result = run_command("teach", "--camera", "--name", " ", "--index", index.path, expected_status=1)
        assert "cannot be empty" in result.stderr
        camera.unplug()
        wait_until(lambda: device.get_snapshot() is None)
        assert "The camera is unplugged." in run_command("shutter", "--index", index.path, expected_status=1).stderr
    assert camera.close_count == camera.open_count


def test_service_enrolls_into_a_new_index_with_the_requested_profile(tmp_path):
    index = Index(tmp_path / "new.landsight", create=True)
    with run_loop(index, FakeCamera(BRIDGE).source, [ControlServer()]) as device:
        result = run_command("teach", "--camera", "--profile", "classic", "--index", index.path)
        assert "profile classic" in result.stdout
        wait_until(lambda: device.get_state().label == "Landmark 1")


def test_control_socket_is_group_accessible_and_specific_to_its_index(index, tmp_path):
    paths.SERVICE_RUNTIME_DIRECTORY.mkdir()
    list_socket_paths(index.path)[0].touch()  # A stale socket file, as after a crash.
    assert find_running_service(index.path) is None
    with run_loop(index, FakeCamera(CASTLE).source, [ControlServer()]):
        client = find_running_service(index.path)
        assert client.trigger_shutter().label == CASTLE
        assert client.get_health().components["camera"].ok
        assert client.socket_path.parent == paths.SERVICE_RUNTIME_DIRECTORY
        assert stat.S_IMODE(client.socket_path.stat().st_mode) == 0o660
        assert find_running_service(tmp_path / "other.landsight") is None
        with run_loop(index, FakeCamera().source, [ControlServer()]) as second_device:
            assert "Another Landsight" in second_device.get_health().components["control"].detail
        assert client.trigger_shutter().label == CASTLE


@pytest.mark.parametrize(
    "line",
    [b"hello", b"\xff", b"[" * 10_000, b'{"command": "run"}', b'{"command": "enroll_from_camera", "name": 1}'],
    ids=lambda line: repr(line[:20]),
)
def test_control_server_answers_an_invalid_request_with_an_error(index, line):
    with run_loop(index, FakeCamera().source, [ControlServer()]), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(find_running_service(index.path).socket_path))
        connection.sendall(line + b"\n")
        with connection.makefile() as reader:
            assert "does not understand" in json.loads(reader.readline())["error"]
