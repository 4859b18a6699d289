"""The screen output under its worker, on luma's dummy driver."""

import errno
from unittest.mock import MagicMock

import numpy as np
import pytest
from luma.core.device import dummy

from landsight.device.adapter_worker import AdapterWorker, run_workers
from landsight.device.protocols import FrameSnapshot, Status
from landsight.errors import LandsightError
from landsight.outputs.screen import luma_panel, output
from landsight.outputs.screen.layout import render_screen
from landsight.outputs.screen.output import ScreenOutput
from landsight.recognition.results import EMPTY_ANSWER
from landsight.settings.screen import ScreenSettings
from support.states import create_state
from support.waiting import wait_until

PANEL_SIZE = (240, 240)


class FakeDevice:
    def __init__(self, frame):
        self.state = create_state(None)
        self.snapshot = FrameSnapshot(1, frame, EMPTY_ANSWER, frame)

    def get_state(self):
        return self.state

    def get_snapshot(self):
        return self.snapshot


@pytest.fixture
def device(red_frame):
    return FakeDevice(red_frame)


@pytest.fixture
def driver(pango, mock_hardware, monkeypatch):
    driver = dummy(*PANEL_SIZE)
    monkeypatch.setattr(luma_panel, "_open_driver", lambda settings, bus: driver)
    return driver


@pytest.fixture
def worker(driver, monkeypatch):
    """Not started yet. `fps` is so low that only a new state causes a redraw."""
    monkeypatch.setattr(output, "_RETRY_INTERVAL_SECONDS", 0.01)
    return AdapterWorker(ScreenOutput(ScreenSettings(panel="ssd1351", bus="i2c", fps=0.001)))


def wait_for_screen(driver, frame, text, confidence):
    expected_rgb_image = render_screen(PANEL_SIZE, False, frame, text, confidence)[..., ::-1]
    wait_until(lambda: driver.image is not None and np.array_equal(driver.image, expected_rgb_image))


def test_screen_is_redrawn_for_new_label_and_missing_camera(worker, device, driver, red_frame):
    with run_workers([worker], device):
        wait_for_screen(driver, red_frame, "unknown", None)
        device.state = create_state("Tower", confidence=0.9)
        worker.send_state(device.state)
        wait_for_screen(driver, red_frame, "Tower", 0.9)
        device.state, device.snapshot = create_state(None), None
        worker.send_state(device.state)
        wait_for_screen(driver, None, "no camera", None)


def test_disconnected_panel_is_reported_and_retried(worker, device, driver, red_frame, mock_hardware):
    mock_hardware.SMBus().write_i2c_block_data.side_effect = OSError(errno.EIO, "Input/output error")
    with run_workers([worker], device):
        wait_until(lambda: not worker.get_status().ok)
        assert "0x3C" in worker.get_status().detail
        assert mock_hardware.SMBus().close.called
        mock_hardware.SMBus().write_i2c_block_data.side_effect = None
        wait_for_screen(driver, red_frame, "unknown", None)
        wait_until(lambda: worker.get_status() == Status(True, "ssd1351, 240×240"))


def test_unexpected_drawing_error_is_reported_and_retried(worker, device, driver, red_frame, monkeypatch):
    monkeypatch.setattr(output, "render_screen", MagicMock(side_effect=MemoryError))
    with run_workers([worker], device):
        wait_until(lambda: not worker.get_status().ok)
        assert "Drawing failed with MemoryError" in worker.get_status().detail
        monkeypatch.setattr(output, "render_screen", render_screen)
        wait_for_screen(driver, red_frame, "unknown", None)


def test_invalid_setting_is_not_retried(mock_hardware, device):
    screen = ScreenOutput(ScreenSettings(panel="ssd1306", width=100))
    screen.start(device)
    with pytest.raises(LandsightError, match="Correct `width` and `height`") as exception_info:
        next(screen.run_task())
    assert screen.get_retry_interval(exception_info.value) is None


def test_panel_is_closed_before_worker_finishes(worker, device, driver, red_frame):
    driver.cleanup = MagicMock()
    with run_workers([worker], device):
        wait_for_screen(driver, red_frame, "unknown", None)
    driver.cleanup.assert_called_once()
