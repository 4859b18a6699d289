import os
import pwd
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from landsight import paths
from landsight.controls.socket_client import find_running_service
from landsight.controls.socket_server import ControlServer
from landsight.device.protocols import Status
from landsight.diagnostics import blas, board, doctor, kiosk, permissions
from landsight.errors import SourceError
from landsight.settings.root import Settings
from support.commands import run_command, run_json_command
from support.device import FakeCamera, RecordingOutput, run_loop
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("socket_directory", "short_retry_intervals")


@pytest.fixture(autouse=True)
def isolated_machine(tmp_path, monkeypatch):
    """Hides this machine's sensors, programs and installed service."""
    monkeypatch.setattr(board, "TEMPERATURE_FILE", tmp_path / "temp")
    monkeypatch.setattr(paths, "SERVICE_SETTINGS_PATH", tmp_path / "installed.toml")
    monkeypatch.setattr(kiosk, "ENABLED_UNIT_LINK", tmp_path / "kiosk.service")
    monkeypatch.setattr(blas, "MEMORY_MAPS_FILE", tmp_path / "maps")
    monkeypatch.setenv("PATH", str(tmp_path))


def get_errors(index_path, *options, expected_status=1):
    """Run `doctor`, and return the detail of each failed check by component."""
    arguments = ["doctor", "--index", index_path, "--source", "simulated", *options]
    lines = run_json_command(*arguments, expected_status=expected_status)
    return {line["part"]: line["detail"] for line in lines if line["ok"] is False}


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_doctor_passes_healthy_device_without_changing_index(index):
    original_content = index.path.read_bytes()
    stdout = run_command("doctor", "--index", index.path, "--source", "simulated").stdout
    assert "ok     index        3 landmarks and 9 photos" in stdout
    assert "FAULT" not in stdout
    assert index.path.read_bytes() == original_content


def test_doctor_advises_fetch_and_teach_on_new_device_without_downloading(tmp_path, monkeypatch):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    errors = get_errors(tmp_path / "new.landsight")
    assert errors.keys() == {"model", "index"}
    assert "landsight fetch --profile standard" in errors["model"]
    assert "landsight teach" in errors["index"]
    assert not list(tmp_path.iterdir())


def test_doctor_detects_flipped_bit_in_stored_photo(index):
    content = bytearray(index.path.read_bytes())
    content[content.index(index.photo(index.photos()[0].id)[5000:5016])] ^= 1
    index.path.write_bytes(content)
    assert "fails its checksum" in get_errors(index.path)["index"]


@pytest.mark.parametrize(
    ("settings_text", "component", "expected_advice"),
    [
        ("rotaton = 90", "settings", "Did you mean 'rotation'"),
        ('[screen]\npanel = "framebuffer"\nframebuffer = "fb9"', "screen", "Check that it is connected"),
    ],
)
def test_doctor_reports_error_caused_by_settings(index, tmp_path, settings_text, component, expected_advice):
    (tmp_path / "settings.toml").write_text(settings_text)
    assert expected_advice in get_errors(index.path, "--settings", tmp_path / "settings.toml")[component]


def test_doctor_queries_running_service_for_camera_and_outputs(index):
    camera, mqtt_output = FakeCamera(), RecordingOutput("mqtt")
    mqtt_output.get_status = lambda: Status(False, "The broker refused the password.")
    with run_loop(index, camera.source, [ControlServer(), mqtt_output]) as loop:
        wait_until(lambda: find_running_service(index.path))
        camera.show_image(np.zeros((480, 640, 3), np.uint8))
        wait_until(lambda: loop.get_snapshot().frame.mean() < 10)
        errors = get_errors(index.path)
        assert errors.keys() == {"camera", "mqtt"}
        assert "cover off the lens" in errors["camera"]
        camera.fail(SourceError("The cable is loose."))
        wait_until(lambda: loop.get_snapshot() is None)
        assert get_errors(index.path)["camera"] == "The cable is loose."


def test_doctor_reports_stopped_service_and_volatile_storage_on_installed_device(index, monkeypatch):
    paths.SERVICE_SETTINGS_PATH.touch()
    monkeypatch.setattr(paths, "SERVICE_STATE_DIRECTORY", index.path.parent)
    monkeypatch.setattr(doctor, "_get_file_system_type", lambda directory: "overlay")
    errors = get_errors(index.path)
    assert "systemctl restart landsight" in errors["service"]
    assert "lost at the next boot" in errors["storage"]


def test_doctor_reports_full_disk(index, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda directory: SimpleNamespace(free=5_000_000))
    assert get_errors(index.path)["storage"].startswith("Only 5 MB")


@pytest.mark.parametrize(
    ("settings", "node_name", "is_required"),
    [
        ({}, "video0", True),
        ({"source": "simulated"}, "video0", False),
        ({"button": 17}, "gpiochip0", True),
        ({"screen": {"panel": "st7789"}}, "spidev0.0", True),
        ({"screen": {"panel": "ssd1306"}}, "spidev0.0", False),
        ({"screen": {"panel": "ssd1306"}}, "i2c-1", True),
    ],
)
def test_access_check_requires_only_device_nodes_in_use(tmp_path, monkeypatch, settings, node_name, is_required):
    paths.SERVICE_SETTINGS_PATH.touch()
    service_user = pwd.struct_passwd(("landsight", "", os.geteuid() + 1, os.getegid() + 1, "", "/", ""))
    monkeypatch.setattr(pwd, "getpwnam", lambda name: service_user)
    monkeypatch.setattr(permissions, "DEVICES_DIRECTORY", tmp_path)
    (tmp_path / node_name).touch()
    (tmp_path / node_name).chmod(0o660)
    arguments = Settings(**settings), tmp_path / "absent" / "index.landsight"
    assert permissions.check_access(*arguments).ok != is_required
    monkeypatch.setattr(os, "getgrouplist", lambda name, group: [(tmp_path / node_name).stat().st_gid])
    assert permissions.check_access(*arguments).ok
    assert "cannot write" in permissions.check_access(Settings(), tmp_path / "index.landsight").detail


@pytest.mark.parametrize(("millidegrees", "expected_ok"), [("48312\n", True), ("81000\n", False)])
def test_temperature_check_fails_only_when_hot(millidegrees, expected_ok):
    board.TEMPERATURE_FILE.write_text(millidegrees)
    status = board.check_temperature()
    assert (status.ok, status.detail[:5]) == (expected_ok, f"{millidegrees[:2]} °C")


@pytest.mark.parametrize(
    ("firmware_output", "expected_detail"),
    [
        ("throttled=0x0", "none since"),
        ("throttled=0x50005", "voltage is too low"),
        ("throttled=0x50000", "voltage has been too low"),
        ("throttled=0x80008", "is slowed by heat"),
        ("throttled=0x20000", "has been slowed by heat"),
        ("Cannot open device file", "group video"),
    ],
)
def test_throttling_check_decodes_firmware_flags(tmp_path, firmware_output, expected_detail):
    write_script(tmp_path / "vcgencmd", f"echo '{firmware_output}'")
    status = board.check_throttling()
    assert expected_detail in status.detail
    assert status.ok == firmware_output.endswith("0x0")


def write_memory_maps(*library_paths):
    bundled_with_opencv = "/a venv/opencv_python_headless.libs/libopenblasp-r0-a1b2.3.15.so"
    lines = [f"7f00-7f10 r-xp 00000000 b3:02 1234    {path}\n" for path in (bundled_with_opencv, *library_paths)]
    blas.MEMORY_MAPS_FILE.write_text("".join(lines) + "7f10-7f20 rw-p 00000000 00:00 0\n")


def test_doctor_reports_reference_blas_even_if_openblas_is_also_loaded(index):
    write_memory_maps(
        "/usr/lib/aarch64-linux-gnu/blas/libblas.so.3.11.0",
        "/usr/lib/aarch64-linux-gnu/openblas-pthread/libopenblasp-r0.3.21.so",
    )
    assert "apt install libopenblas0-pthread" in get_errors(index.path)["blas"]


@pytest.mark.parametrize("library", ["openblas-pthread/libblas.so.3", "numpy.libs/libscipy_openblas64_-56d6.so"])
def test_blas_check_names_numpy_library_and_not_opencv_library(library):
    write_memory_maps(f"/usr/lib/{library}")
    assert blas.check_library() == Status(True, f"NumPy uses {library}")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_blas_check_finds_library_in_real_memory_maps(monkeypatch):
    monkeypatch.setattr(blas, "MEMORY_MAPS_FILE", Path("/proc/self/maps"))
    assert blas.check_library().ok


@pytest.mark.parametrize(
    ("display_manager_state", "polkit_state", "kiosk_state", "expected_advice"),
    [
        ("inactive", "loaded", "active", None),
        ("active", "loaded", "active", "set-default multi-user.target"),
        ("inactive", "not-found", "active", "apt install polkitd"),
        ("inactive", "loaded", "activating", "journalctl -e -u landsight-kiosk"),
    ],
)
def test_doctor_reports_why_enabled_kiosk_cannot_run(
    index, tmp_path, display_manager_state, polkit_state, kiosk_state, expected_advice
):
    kiosk.ENABLED_UNIT_LINK.touch()
    script = f"""case "$*" in
*"ActiveState display-manager.service") echo {display_manager_state} ;;
*"LoadState polkit.service") echo {polkit_state} ;;
*"ActiveState landsight-kiosk.service") echo {kiosk_state} ;;
esac"""
    write_script(tmp_path / "systemctl", script)
    if expected_advice:
        assert expected_advice in get_errors(index.path)["kiosk"]
    else:
        assert get_errors(index.path, expected_status=0) == {}
