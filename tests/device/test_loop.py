import logging
import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

from landsight import Index, LandsightError, PictureError
from landsight.device.camera import Camera
from landsight.device.change_detection import ChangeDetector
from landsight.device.protocols import Status
from landsight.errors import SourceError
from landsight.sources.scenes.rendering import add_sensor_noise, render_image
from support.device import (
    FAST_LOOP_CONFIG,
    QUERY_SEED,
    FakeCamera,
    RecordingOutput,
    draw_frames,
    replay_frames,
    run_loop,
)
from support.indexes import BRIDGE, CASTLE, LIGHTHOUSE, MILL
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("short_retry_intervals")


def get_labels(changes):
    return [label for label, _ in changes]


def test_loop_publishes_each_scene_change_once_at_its_third_frame(index):
    changes, _ = replay_frames(index, draw_frames((None, 5), (CASTLE, 10), (MILL, 10), (None, 5)))
    assert changes == [(None, 2), (CASTLE, 7), (MILL, 17), (None, 27)]


def test_loop_retains_the_label_through_one_blurred_frame(index):
    images = draw_frames((CASTLE, 12))
    images[6] = cv2.blur(images[6], (61, 61))
    assert index.recognize(images[6]).label is None
    assert get_labels(replay_frames(index, images)[0]) == [CASTLE]


def test_loop_skips_a_static_scene_and_writes_no_file(index):
    file_signature = index.get_file_signature()
    _, health = replay_frames(index, draw_frames((CASTLE, 100)))
    assert (health.frame_count, health.recognized_frame_count, health.label_change_count) == (100, 3, 1)
    assert index.get_file_signature() == file_signature
    assert list(index.path.parent.iterdir()) == [index.path]


def test_loop_detects_a_slow_pan(index):
    panorama = np.hstack([render_image(CASTLE, QUERY_SEED), render_image(None, QUERY_SEED)])
    changes, _ = replay_frames(index, (panorama[:, x : x + 640] for x in [0, 0, *range(0, 641, 8)]))
    assert get_labels(changes)[0] == CASTLE
    assert get_labels(changes)[-1] is None


def test_loop_detects_gradually_fading_light(index):
    castle = render_image(CASTLE, QUERY_SEED)
    gains = [*np.linspace(1, 0, 200), 0, 0, 0]
    changes, health = replay_frames(index, (cv2.convertScaleAbs(castle, alpha=gain) for gain in gains))
    assert (get_labels(changes)[0], get_labels(changes)[-1]) == (CASTLE, None)
    assert health.recognized_frame_count < 100


@pytest.mark.parametrize(
    "change",
    [
        lambda scene: np.roll(scene, 3, axis=1),
        lambda scene: cv2.GaussianBlur(scene, (0, 0), 2),
        lambda scene: cv2.rectangle(scene.copy(), (100, 100), (160, 160), (40, 40, 40), cv2.FILLED),
    ],
    ids=["moved 3 px", "out of focus", "a small object"],
)
def test_change_detector_distinguishes_small_changes_from_noise(change):
    scene, rng = render_image(CASTLE), np.random.default_rng(1)
    clean_images = (scene, scene, change(scene))
    noisy_images = (np.clip(image + rng.normal(0, 8, image.shape), 0, 255) for image in clean_images)
    detector = ChangeDetector()
    assert [detector.detect_change(image.astype(np.uint8)) for image in noisy_images] == [True, False, True]


def test_loop_applies_rotation_and_region_before_scaling(index):
    canvas = np.full((1440, 1920, 3), 128, np.uint8)
    canvas[960:, 640:1280] = render_image(CASTLE, QUERY_SEED)
    rotated_images = [cv2.rotate(canvas, cv2.ROTATE_90_COUNTERCLOCKWISE)] * 3
    assert get_labels(replay_frames(index, rotated_images)[0]) == [None]
    assert get_labels(replay_frames(index, rotated_images, rotation=90, region=(1 / 3, 2 / 3, 2 / 3, 1))[0]) == [CASTLE]


def test_loop_detects_an_index_change_on_a_static_scene(index):
    with run_loop(index, FakeCamera(BRIDGE).source) as device:
        wait_until(lambda: device.labels == [None])
        other_index = Index(index.path)
        other_index.teach(BRIDGE, [render_image(BRIDGE, seed) for seed in range(3)])
        wait_until(lambda: device.get_state().label == BRIDGE)
        other_index.rename(BRIDGE, "Red bridge")
        wait_until(lambda: device.get_state().label == "Red bridge")
        other_index.forget("Red bridge")
        wait_until(lambda: device.get_state().label is None)
    assert device.labels == [None, BRIDGE, "Red bridge", None]


def test_loop_clears_the_label_until_a_damaged_index_is_restored(index):
    intact_content = index.path.read_bytes()
    with run_loop(index, FakeCamera(CASTLE).source) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        index.path.write_bytes(b"not an index" * 100)
        wait_until(lambda: device.get_state().label is None and not device.get_health().components["index"].ok)
        index.path.write_bytes(intact_content)
        wait_until(lambda: device.get_state().label == CASTLE and device.get_health().components["index"].ok)


@pytest.mark.parametrize("error", [SourceError("It is unplugged."), RuntimeError("rtsp://me:secret@camera")])
def test_loop_logs_a_camera_error_once_and_reopens_the_camera(index, caplog, error):
    camera = FakeCamera(CASTLE)
    with caplog.at_level(logging.INFO), run_loop(index, camera.source) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        camera.fail(error)
        wait_until(lambda: camera.open_count > 3 and device.get_state().label is None and caplog.messages)
        assert device.get_snapshot() is None
        with pytest.raises(SourceError):
            device.trigger_shutter()
        camera.show_scene(MILL)
        wait_until(lambda: device.get_state().label == MILL)
    assert device.labels == [CASTLE, None, MILL, None]
    assert len(caplog.messages) == 2
    assert "secret" not in caplog.text
    assert camera.open_count == camera.close_count


def test_loop_clears_the_label_while_the_camera_is_stalled(index, monkeypatch):
    camera = FakeCamera(CASTLE)
    with run_loop(index, camera.source) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        camera.hang()
        monkeypatch.setattr("landsight.device.camera.FRAME_TIMEOUT_SECONDS", 0.1)
        wait_until(
            lambda: device.get_state().label is None and "No frame" in device.get_health().components["camera"].detail
        )
        monkeypatch.setattr("landsight.device.camera.FRAME_TIMEOUT_SECONDS", 30)
        camera.show_scene(CASTLE)
        wait_until(lambda: device.get_state().label == CASTLE)


def test_camera_gives_a_slow_consumer_the_latest_frame():
    with Camera(FakeCamera().source) as camera:
        frames = filter(None, camera.poll_latest_frames())
        first_frame = next(frames)
        wait_until(lambda: camera.get_latest_frame().number > first_frame.number + 5)
        assert next(frames).number > first_frame.number + 5
        assert camera.get_latest_frame().number < camera.capture_frame().number


class BlockedOutput(RecordingOutput):
    def __init__(self):
        super().__init__("blocked")
        self.unblocked = threading.Event()

    def handle_state(self, state):
        self.unblocked.wait()
        super().handle_state(state)


class FailingOutput(RecordingOutput):
    def handle_state(self, state):
        raise OSError("the cable is loose")


class UnstartableOutput(RecordingOutput):
    is_port_free = False

    def start(self, device):
        if not self.is_port_free:
            raise LandsightError("The port is taken.")


def test_blocked_and_failing_outputs_do_not_block_the_loop(index):
    camera, blocked_output = FakeCamera(CASTLE), BlockedOutput()
    with run_loop(index, camera.source, [blocked_output, FailingOutput("failing")], point_and_shoot=True) as device:
        for _ in range(12):
            assert device.trigger_shutter().label == CASTLE
        camera.show_scene(MILL)
        wait_until(lambda: device.trigger_shutter().label == MILL)
        wait_until(lambda: "the cable is loose" in device.get_health().components["failing"].detail)
        assert not device.get_health().components["blocked"].ok
        blocked_output.unblocked.set()
        wait_until(lambda: device.get_health().components["blocked"].ok and blocked_output.labels[-1:] == [MILL])
        assert len(blocked_output.states) < 12


class DisconnectedOutput(RecordingOutput):
    current_status = Status(False, "It is disconnected.")

    def get_status(self):
        return self.current_status


def test_output_error_is_logged_once_when_it_begins_and_once_when_it_ends(index, caplog):
    caplog.set_level(logging.INFO)
    output = DisconnectedOutput("screen")
    with run_loop(index, FakeCamera().source, [output]) as device:
        wait_until(lambda: caplog.messages and device.get_health().frame_count > 20)
        output.current_status = Status(True)
    assert caplog.messages == ["screen: It is disconnected.", "screen: working again."]


def test_output_error_is_logged_for_a_short_recording(index, caplog):
    replay_frames(index, [], [DisconnectedOutput("screen")])
    assert caplog.messages == ["screen: It is disconnected."]


def test_recording_delivers_every_state_before_it_ends(index):
    output = RecordingOutput()
    changes, _ = replay_frames(index, draw_frames((CASTLE, 1), (None, 1)) * 10, [output], steady=False)
    assert output.labels == get_labels(changes) == [CASTLE, None] * 10
    assert output.is_closed


def test_output_that_exceeds_the_close_timeout_is_logged_and_abandoned(index, caplog):
    config = replace(FAST_LOOP_CONFIG, adapter_close_timeout_seconds=0.01)
    blocked_output = BlockedOutput()
    assert get_labels(replay_frames(index, draw_frames((CASTLE, 3)), [blocked_output], config=config)[0]) == [CASTLE]
    assert "blocked: It did not finish" in caplog.text
    blocked_output.unblocked.set()


def test_output_that_fails_to_start_ends_an_interactive_run(index):
    other_output = RecordingOutput()
    with pytest.raises(LandsightError, match="port is taken"):
        replay_frames(index, draw_frames((CASTLE, 3)), [UnstartableOutput("web"), other_output])
    assert other_output.is_closed


def test_service_runs_without_an_output_that_fails_to_start_and_retries_it(index, monkeypatch, tmp_path):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "nobody"))
    output = UnstartableOutput("web")
    with run_loop(index, FakeCamera(CASTLE).source, [output]) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        assert device.get_health().components["web"].detail == "The port is taken."
        output.is_port_free = True
        wait_until(lambda: output.labels == [CASTLE])


def test_point_and_shoot_recognizes_only_on_trigger_or_index_change(index):
    with run_loop(index, FakeCamera(LIGHTHOUSE).source, point_and_shoot=True) as device:
        wait_until(lambda: device.get_health().frame_count > 5)
        snapshot = device.get_snapshot()
        assert (snapshot.frame.shape, snapshot.image.shape) == ((180, 240, 3), (480, 640, 3))
        assert device.get_health().recognized_frame_count == 0
        assert [device.trigger_shutter().label, device.trigger_shutter().label] == [LIGHTHOUSE] * 2
        index.rename(LIGHTHOUSE, "Beacon")
        wait_until(lambda: device.labels == [LIGHTHOUSE, LIGHTHOUSE, "Beacon"])


def test_enroll_from_camera_crops_to_the_region_and_numbers_the_landmark(index):
    index.rename(MILL, "Landmark 7")
    with run_loop(index, FakeCamera(BRIDGE).source, region=(0.1, 0, 0.6, 1)) as device:
        result = device.enroll_from_camera(None)
        wait_until(lambda: device.get_state().label == "Landmark 8")
    assert (result.landmarks, result.added) == (["Landmark 8"], 1)
    assert cv2.imdecode(np.frombuffer(index.photo(index.photos()[-1].id), np.uint8), 1).shape == (480, 320, 3)


def test_enroll_negative_from_camera_makes_the_scene_unknown(index):
    with run_loop(index, FakeCamera(CASTLE).source) as device:
        wait_until(lambda: device.get_state().label == CASTLE)
        device.enroll_negative_from_camera()
        wait_until(lambda: device.get_state().label is None)


def test_enroll_from_camera_rejects_a_covered_lens(index):
    camera = FakeCamera()
    camera.show_image(add_sensor_noise(np.full((480, 640, 3), 8, np.uint8), np.random.default_rng(0)))
    with run_loop(index, camera.source) as device, pytest.raises(PictureError, match="Uncover the lens"):
        device.enroll_from_camera(None)
    assert len(index.landmarks()) == 3
