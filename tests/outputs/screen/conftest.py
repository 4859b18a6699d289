import ctypes
import os
import subprocess
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest

from support.fake_lgpio import PI_5_CHIPS, install_chips
from support.programs import require_program, skip_unless_ci

REQUIRED_FONT_FAMILIES = {"Noto Sans Devanagari", "Noto Sans CJK JP", "Noto Color Emoji"}


@pytest.fixture(scope="session")
def pango():
    try:
        ctypes.CDLL("libpangocairo-1.0.so.0")
    except OSError:
        skip_unless_ci("Pango is not installed")


@pytest.fixture(scope="session")
def noto_fonts(pango):
    command = [require_program("fc-list"), "--format", "%{family[0]}\\n"]
    installed_families = subprocess.check_output(command, text=True).splitlines()
    if missing_families := REQUIRED_FONT_FAMILIES - set(installed_families):
        skip_unless_ci(f"these fonts are not installed: {', '.join(sorted(missing_families))}")


@pytest.fixture(scope="session")
def red_frame():
    return np.full((180, 240, 3), (0, 0, 255), np.uint8)


@pytest.fixture
def mock_hardware(monkeypatch, tmp_path):
    """One mock for RPi.GPIO, spidev and smbus2, through which luma accesses the pins and buses."""
    install_chips(monkeypatch, tmp_path / "gpio", PI_5_CHIPS)
    monkeypatch.setenv("RPI_LGPIO_CHIP", "4")

    def open_chip(mode):
        """rpi-lgpio 0.5 reads this variable, whose default on a Pi 5 is 4."""
        if int(os.environ["RPI_LGPIO_CHIP"]) != 15:
            raise OSError("can not open gpiochip")

    hardware = MagicMock()
    hardware.GPIO.setmode.side_effect = open_chip
    for name, module in {"RPi": hardware, "RPi.GPIO": hardware.GPIO, "spidev": hardware, "smbus2": hardware}.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr("luma.core.interface.serial.sleep", lambda seconds: None)
    monkeypatch.setattr("atexit.register", hardware.atexit)
    return hardware
