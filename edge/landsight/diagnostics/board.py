"""The board's model, memory, temperature and throttling state."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
from pathlib import Path

from landsight.device.protocols import Status
from landsight.parallel import count_usable_cores
from landsight.text import format_count

MODEL_FILE = Path("/proc/device-tree/model")
TEMPERATURE_FILE = Path("/sys/class/thermal/thermal_zone0/temp")

_THROTTLING_CELSIUS = 80  # A Pi starts to throttle at this temperature.
_COOLING_HINT = "Fit a heat sink or a fan, or lower `fps` in the settings."
_POWER_SUPPLY_HINT = "Use the official power supply and a short, thick cable."
# Bits of `vcgencmd get_throttled` for the current state. The bits 16 positions higher stay set until the next boot.
_UNDERVOLTAGE_MASK, _THROTTLING_MASK, _SINCE_BOOT_SHIFT = 0b0001, 0b1110, 16


def get_memory_mb() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6


def get_description() -> str:
    model = MODEL_FILE.read_text().rstrip("\0") if MODEL_FILE.exists() else f"{platform.system()} {platform.machine()}"
    return f"{model}, {format_count(count_usable_cores(), 'core')}, {get_memory_mb():,} MB"


def check_temperature() -> Status | None:
    """Return None if there is no sensor."""
    try:
        celsius = int(TEMPERATURE_FILE.read_text()) / 1000
    except (OSError, ValueError):
        return None
    if celsius >= _THROTTLING_CELSIUS:
        return Status(False, f"{celsius:.0f} °C is hot enough to throttle a Pi. {_COOLING_HINT}")
    return Status(True, f"{celsius:.0f} °C")


def check_throttling() -> Status | None:
    """Return None without `vcgencmd`, which queries the Raspberry Pi's firmware."""
    if not shutil.which("vcgencmd"):
        return None
    try:
        output = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5).stdout
        flags = int(output.removeprefix("throttled="), 16)
    except (subprocess.TimeoutExpired, ValueError):
        return Status(False, "This user cannot query the firmware. Use sudo, or join the group video.")
    # Undervoltage is checked first, because it also throttles the processor, and cooling would not help.
    for mask, cause_template, hint in (
        (_UNDERVOLTAGE_MASK, "The supply voltage {} too low", _POWER_SUPPLY_HINT),
        (_THROTTLING_MASK, "The processor {} slowed by heat", _COOLING_HINT),
    ):
        if flags & mask:
            return Status(False, f"{cause_template.format('is')}. {hint}")
        if flags >> _SINCE_BOOT_SHIFT & mask:
            return Status(False, f"{cause_template.format('has been')} since the last boot. {hint}")
    return Status(True, "none since the last boot")
