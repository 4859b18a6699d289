"""The live loop while its index is deleted, locked or re-encoded, or while its model is missing."""

import json
import logging
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from landsight import Index, LandsightError, ModelError
from landsight.controls.socket_client import find_running_service
from landsight.controls.socket_server import ControlServer
from landsight.device import index_monitor, stall
from landsight.features.networks import weights
from landsight.index import database
from landsight.index.writer import open_writer
from landsight.outputs.messages import HealthReporter
from landsight.outputs.mqtt.output import MqttOutput
from landsight.outputs.web.output import WebOutput
from landsight.recognition import profiles
from landsight.settings.mqtt import MqttSettings
from landsight.settings.web import WebSettings
from landsight.sources.scenes.rendering import render_image
from support.device import FAST_LOOP_CONFIG, FakeCamera, run_loop
from support.indexes import BRIDGE, CASTLE, MILL
from support.waiting import TIMEOUT_SECONDS, wait_until
from support.web import WebClient

pytestmark = pytest.mark.usefixtures("short_retry_intervals")

WRITER_SCRIPT = """
import os, signal, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("PRAGMA cache_size = 1")
connection.execute("BEGIN EXCLUSIVE")
connection.execute("CREATE TABLE filler AS SELECT randomblob(?)", [int(sys.argv[2])])
print(flush=True)
os.kill(os.getpid(), signal.SIGSTOP)
"""


def get_index_status(device):
    return device.get_health().components["index"]


def get_index_messages(caplog):
    return [message for message in caplog.messages if message.startswith("index: ")]


def wait_for_frames(device, frame_count):
    target_count = device.get_health().frame_count + frame_count
    wait_until(lambda: device.get_health().frame_count >= target_count)


def wait_for_watchdog_messages(systemd):
    target_count = systemd.count_messages("WATCHDOG=1") + 5
    wait_until(lambda: systemd.count_messages("WATCHDOG=1") >= target_count)


@contextmanager
def hold_lock_in_stopped_process(path, written_byte_count):
    command = [sys.executable, "-c", WRITER_SCRIPT, path, str(written_byte_count)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline()
            yield
        finally:
            writer.send_signal(signal.SIGKILL)


@pytest.mark.parametrize("point_and_shoot", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:8192]),
    ],
    ids=["deleted", "emptied", "truncated"],
)
def test_lost_index_is_an_error_until_the_file_is_restored(index, tmp_path, caplog, damage, point_and_shoot):
    caplog.set_level(logging.INFO)
    backup_path = shutil.copy(index.path, tmp_path / "backup")
    with run_loop(Index(index.path, create=True), FakeCamera(CASTLE).source, point_and_shoot=point_and_shoot) as device:
        reporter = HealthReporter(device)
        assert device.trigger_shutter().label == CASTLE
        assert reporter.build_message().index.profile == "classic"
        damage(index.path)
        wait_until(lambda: device.get_state().label is None and get_index_messages(caplog))
        wait_for_frames(device, 10)
        message = reporter.build_message()
        assert (message.ok, message.parts["index"].ok, message.index) == (False, False, None)
        with pytest.raises(LandsightError):
            device.enroll_from_camera("Would start a new index with the default profile")
        backup_path.replace(index.path)
        wait_until(lambda: reporter.build_message().ok and get_index_messages(caplog)[-1] == "index: working again.")
        assert device.trigger_shutter().label == CASTLE


def test_index_may_be_missing_only_until_it_first_appears(index, tmp_path):
    path = tmp_path / "new.landsight"
    with run_loop(Index(path, create=True), FakeCamera(CASTLE).source) as device:
        wait_for_frames(device, 10)
        assert get_index_status(device).ok
        index.path.replace(path)
        wait_until(lambda: device.get_state().label == CASTLE)
        path.unlink()
        wait_until(lambda: device.get_state().label is None and not get_index_status(device).ok)


def test_index_error_begins_and_ends_while_the_camera_is_down(index, tmp_path):
    camera = FakeCamera(CASTLE)
    with run_loop(index, camera.source) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        camera.unplug()
        wait_until(lambda: device.get_state().label is None)
        moved_path = index.path.replace(tmp_path / "moved")
        wait_until(lambda: not get_index_status(device).ok)
        moved_path.replace(index.path)
        wait_until(lambda: get_index_status(device).ok)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGSTOP and Unix sockets")
@pytest.mark.parametrize("written_byte_count", [0, 1_000_000], ids=["file unchanged", "file changed"])
def test_stopped_writer_is_reported_on_every_interface(index, systemd, broker, monkeypatch, written_byte_count):
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 10 * TIMEOUT_SECONDS)  # An unbounded read fails the test.
    web = WebOutput(WebSettings(port=0))
    subscriber = broker.start().subscribe()
    outputs = [web, ControlServer(), MqttOutput(MqttSettings(url=broker.url))]
    with run_loop(index, FakeCamera(CASTLE).source, outputs) as device:
        wait_until(lambda: subscriber.get_texts("label")[-1:] == [CASTLE])
        with hold_lock_in_stopped_process(index.path, written_byte_count):
            wait_until(lambda: device.get_state().label is None)
            response = WebClient(web.port).send_request("GET /api/health")
            assert response.status == 503
            assert "locked" in response.json["parts"]["index"]["detail"]
            assert "locked" in find_running_service(index.path).get_health().components["index"].detail
            wait_until(lambda: "locked" in json.dumps(subscriber.get_json("health")[-1:]))
            with pytest.raises(LandsightError, match="locked"):
                device.trigger_shutter()
            wait_for_watchdog_messages(systemd)
        wait_until(lambda: device.get_state().label == CASTLE and subscriber.get_json("health")[-1]["ok"])
    assert device.labels == [CASTLE, None, CASTLE, None]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGSTOP and Unix sockets")
def test_stopped_writer_is_detected_while_the_loop_is_queued_behind_another_thread(index, systemd):
    with run_loop(index, FakeCamera(CASTLE).source, steady=False) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        with index._recognizer_cache._lock, hold_lock_in_stopped_process(index.path, 0):
            wait_until(lambda: device.get_state().label is None)
            assert "locked" in HealthReporter(device).build_message().parts["index"].detail
            wait_for_watchdog_messages(systemd)
        wait_until(lambda: device.get_state().label == CASTLE)


def test_write_shorter_than_the_read_timeout_retains_the_label(index, caplog):
    config = replace(FAST_LOOP_CONFIG, index_read_timeout_seconds=TIMEOUT_SECONDS)
    with run_loop(index, FakeCamera(CASTLE).source, config=config) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        with closing(sqlite3.connect(index.path, isolation_level=None)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            release_time = device.get_health().uptime_seconds + 3 * index_monitor.CHECK_INTERVAL_SECONDS
            wait_until(lambda: device.get_health().uptime_seconds > release_time)
        index.set_text(MILL, "A mill")
        wait_for_frames(device, 10)
        assert device.labels == [CASTLE]
    assert get_index_messages(caplog) == []


@pytest.mark.parametrize("point_and_shoot", [False, True])
def test_label_is_cleared_while_the_index_is_reencoded(index, monkeypatch, point_and_shoot):
    started, resumed, camera = threading.Event(), threading.Event(), FakeCamera(CASTLE)

    def block_progress(items, total, title):
        started.set()
        resumed.wait(TIMEOUT_SECONDS)
        return items

    live_index = Index(index.path, progress=block_progress)
    with run_loop(live_index, camera.source, point_and_shoot=point_and_shoot, steady=False) as device:
        device.trigger_shutter()
        profile_json = index.profile.serialize()
        with open_writer(index.path) as writer:
            writer.set_profile(profile_json, "the fingerprint of another release")
        assert started.wait(TIMEOUT_SECONDS)
        camera.show_scene(MILL)
        monkeypatch.setattr(stall, "MIN_TIMEOUT_SECONDS", 0.1)
        wait_until(lambda: device.labels[-1:] == [None])
        assert "re-encoded" in get_index_status(device).detail
        change_count = len(device.labels)
        monkeypatch.setattr(stall, "MIN_TIMEOUT_SECONDS", 30)
        resumed.set()
        # Point-and-shoot mode retains its frame. Continuous mode discards the frame from before the stall.
        expected_label = CASTLE if point_and_shoot else MILL
        assert wait_until(lambda: device.labels[change_count:]) == [expected_label]
        assert get_index_status(device).ok


@pytest.mark.parametrize(
    ("durations_seconds", "elapsed_seconds", "expected"),
    [([], 2, False), ([], 2.8, True), ([0.1, 600, 0.1], 2.8, True), ([3, 3, 0], 5, False), ([3, 3, 0], 10, True)],
)
def test_stall_timeout_follows_the_median_duration(monkeypatch, durations_seconds, elapsed_seconds, expected):
    monkeypatch.undo()  # The default timeout is under test.
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(stall, "time", clock)
    detector = stall.StallDetector()
    for duration_seconds in durations_seconds:
        detector.record_duration(duration_seconds)
    with detector.track_operation():
        clock.monotonic = lambda: elapsed_seconds
        assert detector.is_stalled == expected
    assert not detector.is_stalled


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An index whose model is missing, and a model hub that answers once `responsive` is set."""
    index = Index(tmp_path / "fast.landsight", create=True, profile="fast")
    index.teach(CASTLE, [render_image(CASTLE, seed) for seed in range(3)])
    hub = SimpleNamespace(index_path=index.path, responsive=threading.Event(), errors=[], request_count=0)
    download = weights.download_checkpoint

    def download_when_responsive(spec):
        hub.request_count += 1
        assert hub.responsive.wait(TIMEOUT_SECONDS)
        if hub.errors:
            raise hub.errors[0]
        return download(spec)

    monkeypatch.setattr(weights, "download_checkpoint", download_when_responsive)
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    profiles._load_matcher.cache_clear()
    yield hub
    hub.responsive.set()


@pytest.mark.parametrize("at_start", [True, False], ids=["at the start", "after an import"])
def test_missing_model_is_an_error_while_it_downloads_in_the_background(index, hub, systemd, at_start):
    if at_start:
        hub.index_path.replace(index.path)
    with run_loop(Index(index.path), FakeCamera(CASTLE).source) as device:
        if not at_start:
            wait_until(lambda: device.get_state().label == CASTLE)
            hub.index_path.replace(index.path)
        wait_until(
            lambda: "is being downloaded" in get_index_status(device).detail and device.get_state().label is None
        )
        wait_for_watchdog_messages(systemd)
        with pytest.raises(ModelError, match="is being downloaded"):
            device.trigger_shutter()
        assert hub.request_count == 1
        hub.errors.append(ModelError("The hub is unreachable."))
        hub.responsive.set()
        wait_until(lambda: get_index_status(device).detail == "The hub is unreachable.")
        hub.errors.clear()
        wait_until(lambda: device.get_state().label == CASTLE and get_index_status(device).ok)


def test_first_enrollment_waits_for_its_model_while_the_loop_runs(hub, tmp_path):
    index = Index(tmp_path / "new.landsight", create=True, profile="fast")
    with run_loop(index, FakeCamera(BRIDGE).source) as device:
        threading.Thread(target=device.enroll_from_camera, args=[BRIDGE]).start()
        wait_until(lambda: hub.request_count)
        wait_for_frames(device, 10)
        hub.responsive.set()
        wait_until(lambda: device.get_state().label == BRIDGE)
