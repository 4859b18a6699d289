import sys

import cv2
import pytest

from landsight.sources import video
from support.commands import run_command, run_json_command, start_command
from support.device import draw_frames
from support.indexes import CASTLE, MILL, SCENE_NAMES
from support.videos import write_video
from support.waiting import TIMEOUT_SECONDS, wait_until

pytestmark = pytest.mark.usefixtures("short_retry_intervals", "socket_directory")

SEGMENTS = ((CASTLE, 6), (None, 6), (MILL, 6))
EXPECTED_CHANGES = [(CASTLE, 2), (None, 8), (MILL, 14)]


def get_label_changes(lines):
    return [(line["label"], line["frame"]) for line in lines]


def test_run_reads_video_to_its_end(index, tmp_path):
    arguments = ["run", "--source", write_video(tmp_path / "a walk.mp4", draw_frames(*SEGMENTS)), "--index", index.path]
    lines = run_json_command(*arguments)
    assert get_label_changes(lines) == EXPECTED_CHANGES
    assert 0.5 < lines[0]["confidence"] <= 1
    assert run_command(*arguments).stdout.startswith(f"frame     2  {CASTLE} (")
    assert len(run_json_command(*arguments, "--min-confidence", 1)) == 1


def test_run_reads_directory_in_natural_order_and_skips_unreadable_file(index, tmp_path):
    for frame_number, image in enumerate(draw_frames(*SEGMENTS)):
        cv2.imwrite(str(tmp_path / f"{frame_number}.jpg"), image)
    arguments = ["run", "--index", index.path, "--source"]
    assert get_label_changes(run_json_command(*arguments, tmp_path)) == EXPECTED_CHANGES
    assert get_label_changes(run_json_command(*arguments, tmp_path / "0.jpg")) == [(CASTLE, 0)]
    (tmp_path / "3.jpg").write_text("not an image")
    result = run_command(*arguments, tmp_path, "--no-steady", expected_status=1)
    assert "3.jpg: This is not an image" in result.stderr
    assert MILL in result.stdout


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_message"),
    [
        (["run", "--source", "walk.mp5"], 1, "There is no source 'walk.mp5'. Use pi, usb"),
        (["run", "--source", __file__], 1, "is not a video"),
        (["run", "--source", "/dev/video-of-no-camera"], 1, "Cannot open camera"),
        (["run", "--source", "simulated", "--index", "typo.landsight"], 1, "There is no index"),
        (["run", "--source", __file__, "--point-and-shoot"], 2, "needs a camera"),
        (["shutter", "--source", __file__], 1, "is a recording"),
        (["teach", "--camera", "photos"], 2, "not both"),
    ],
)
def test_camera_command_reports_invalid_argument_on_stderr(index, arguments, expected_status, expected_message):
    result = run_command(arguments[0], "--index", index.path, *arguments[1:], expected_status=expected_status)
    assert expected_message in result.stderr
    assert result.stdout == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its cameras")
def test_run_fails_without_usb_camera(index, tmp_path, monkeypatch):
    monkeypatch.setattr(video, "VIDEO_DEVICES_DIRECTORY", tmp_path)
    result = run_command("run", "--source", "usb", "--index", index.path, expected_status=1)
    assert "No camera was found" in result.stderr


def test_teach_and_shutter_open_camera_when_no_service_is_running(tmp_path):
    options = ["--source", "simulated", "--index", tmp_path / "new.landsight"]
    assert "It is called 'Landmark 1'" in run_command("teach", "--camera", "--profile", "classic", *options).stdout
    assert run_json_command("shutter", *options)[0]["label"] == "Landmark 1"


def test_run_exits_silently_when_stdout_is_closed(index, tmp_path):
    (settings_path := tmp_path / "landsight.toml").write_text("source = 'simulated'\nfps = 60")
    with start_command("run", "--settings", settings_path, "--index", index.path) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert process.stderr.read() == ""


def test_demo_recognizes_every_landmark_once_and_states_that_camera_is_simulated():
    result = run_command("demo", "--profile", "classic")
    labels = [line.split("  ")[-1].split(" (")[0] for line in result.stdout.splitlines()]
    assert labels == [label for name in SCENE_NAMES for label in (name, "unknown")]
    assert "the camera is simulated" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a framebuffer")
def test_run_logs_missing_framebuffer_once(index, tmp_path):
    (settings_path := tmp_path / "landsight.toml").write_text(
        "source = 'simulated'\n[screen]\npanel = 'framebuffer'\nframebuffer = 'fb9'"
    )
    with start_command("run", "--json", "--settings", settings_path, "--index", index.path) as process:
        wait_until(lambda: process.read_json()["label"])
        process.terminate()
        (message,) = process.stderr.read().splitlines()
    assert message.startswith(f"screen: The screen {tmp_path / 'fb9'} cannot be used")
