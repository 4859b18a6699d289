import itertools
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from landsight.errors import SourceError
from landsight.sources.resolve import resolve_source
from landsight.sources.scenes.rendering import render_image
from support.device import run_loop
from support.fake_picamera2 import (
    MODULE_2_MODES,
    MODULE_3_MODES,
    AfModeEnum,
    FakeHardware,
    Picamera2,
    install_fake_picamera2,
)
from support.indexes import CASTLE
from support.waiting import wait_until

BLUE = (255, 0, 0)


@pytest.fixture
def hardware(monkeypatch):
    return install_fake_picamera2(monkeypatch, FakeHardware(render_image(CASTLE, 50)))


def count_file_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def capture_image(spec="pi", **options):
    with closing(resolve_source(spec, **options).open()) as images:
        return next(images)


@pytest.mark.parametrize(
    ("modes", "zoom", "expected_size", "expected_mode"),
    [
        (MODULE_2_MODES, 1, (480, 640), ((1640, 1232), 10)),
        (MODULE_3_MODES, 1, (360, 640), ((2304, 1296), 10)),
        (MODULE_3_MODES, 2, (720, 1280), ((2304, 1296), 10)),
        (MODULE_2_MODES, 10, (2464, 3280), ((3280, 2464), 10)),
    ],
)
def test_camera_captures_the_full_field_of_view_in_bgr(hardware, modes, zoom, expected_size, expected_mode):
    hardware.modes = modes
    hardware.scene = cv2.copyMakeBorder(hardware.scene, 4, 4, 4, 4, cv2.BORDER_CONSTANT, value=BLUE)
    image = capture_image(zoom=zoom, fps=5)
    assert image.shape == (*expected_size, 3)
    assert np.all(np.vstack([image[0], image[-1], image[:, 0], image[:, -1]]) == BLUE)
    (camera,) = hardware.opened_cameras
    assert camera.mode[:2] == expected_mode
    assert camera.controls["FrameDurationLimits"] == (100_000, 100_000)
    assert not camera.config["queue"]
    assert not camera.is_open


@pytest.mark.parametrize(
    ("modes", "focus", "af_mode", "diopters"),
    [
        (MODULE_3_MODES, "auto", AfModeEnum.Continuous, None),
        (MODULE_3_MODES, "infinity", AfModeEnum.Manual, 0),
        (MODULE_3_MODES, 0.5, AfModeEnum.Manual, 2),
        (MODULE_2_MODES, "auto", None, None),
    ],
)
def test_focus_setting_determines_af_mode_and_lens_position(hardware, modes, focus, af_mode, diopters):
    hardware.modes = modes
    capture_image(focus=focus)
    controls = hardware.opened_cameras[0].controls
    assert (controls.get("AfMode"), controls.get("LensPosition")) == (af_mode, diopters)


def test_default_source_selects_the_camera_module_and_skips_usb_cameras(hardware):
    hardware.camera_ids = ("/base/scb/pcie@7d500000/pci@0,0/usb@0,0-1.1:1.0-046d:0825", *hardware.camera_ids)
    capture_image(None)
    assert hardware.opened_cameras[0].number == 1


@pytest.mark.parametrize(
    ("overrides", "spec", "message"),
    [
        ({"camera_ids": ()}, "pi", "was not found"),
        ({}, "pi:1", "was not found"),
        ({"is_busy": True}, "pi", "is busy"),
        ({"dma_heap_error": RuntimeError("Could not open any dmaHeap device")}, "pi", "/dev/dma_heap exists"),
        ({"dma_heap_error": PermissionError(13, "Permission denied", "/dev/dma_heap/linux,cma")}, "pi", "group video"),
        ({"configuration_error": ValueError("Invalid format")}, "pi", r"Cannot open the Pi camera \(Invalid format"),
        ({"is_stalled": True}, "pi", "stopped sending"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="requires /proc to count file descriptors")
def test_camera_failure_reports_its_cause_and_leaks_no_resources(hardware, overrides, spec, message):
    vars(hardware).update(overrides)
    initial_count = count_file_descriptors()
    for _ in range(20):
        with pytest.raises(SourceError, match=message):
            capture_image(spec)
    assert count_file_descriptors() < initial_count + 10
    assert not any(camera.is_acquired for camera in hardware.opened_cameras)


@pytest.mark.parametrize("startup_frame_count", [7, 10])
@pytest.mark.parametrize("fps", [0.5, 1, 2, 3, 7.5, 10, 30])
def test_sensor_runs_at_10_fps_or_more_and_frames_are_skipped(hardware, fps, startup_frame_count):
    hardware.startup_frame_count = startup_frame_count
    with closing(resolve_source("pi", fps=fps).open()) as images:
        assert len(list(itertools.islice(images, 3))) == 3
    (camera,) = hardware.opened_cameras
    sensor_fps = 1e6 / camera.controls["FrameDurationLimits"][0]
    assert sensor_fps >= 10
    assert sensor_fps / ((camera.capture_count - 1) / 2) == pytest.approx(fps, rel=0.001)


def test_first_capture_allows_for_the_startup_frames_of_a_slow_sensor_mode(hardware):
    hardware.modes = [((9152, 6944), 10, 2.0, (0, 0, 9152, 6944))]
    assert capture_image().shape == (486, 640, 3)


def test_old_picamera2_is_rejected_before_the_camera_is_acquired(hardware, monkeypatch):
    monkeypatch.delattr(Picamera2, "cancel_all_and_flush")
    with pytest.raises(SourceError, match=r"older than 0\.3\.20"):
        capture_image()
    assert hardware.opened_cameras == []


def test_missing_picamera2_error_names_the_apt_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(SourceError, match="apt install python3-picamera2"):
        capture_image()


def test_loop_recovers_from_a_busy_and_then_stalled_camera(hardware, index):
    hardware.modes, hardware.is_busy = MODULE_2_MODES, True
    with run_loop(index, resolve_source("pi")) as loop:
        assert "is busy" in loop.get_health().components["camera"].detail
        hardware.is_busy = False
        wait_until(lambda: loop.get_state().label == CASTLE)
        hardware.is_stalled = True
        wait_until(lambda: loop.get_state().label is None)
        hardware.is_stalled = False
        wait_until(lambda: loop.get_state().label == CASTLE)
    assert len(hardware.opened_cameras) > 1
