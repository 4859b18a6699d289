"""Finds the GPIO chip of the Pi's 40-pin header, whose number depends on the board and the kernel."""

from __future__ import annotations

from pathlib import Path

from landsight.errors import LandsightError

GPIO_DEVICES_DIRECTORY = Path("/sys/bus/gpio/devices")
_HEADER_CONTROLLERS = {b"rp1-gpio", b"bcm2711-gpio", b"bcm2835-gpio"}


def find_header_chip() -> int:
    """The N of the header's /dev/gpiochipN."""
    for path in GPIO_DEVICES_DIRECTORY.glob("gpiochip*/of_node/compatible"):
        # Each entry is "vendor,model", where the vendor is raspberrypi or brcm.
        if _HEADER_CONTROLLERS & {entry.partition(b",")[2] for entry in path.read_bytes().split(b"\0")}:
            return int(path.parents[1].name.removeprefix("gpiochip"))
    raise LandsightError(f"no chip in {GPIO_DEVICES_DIRECTORY} belongs to a Raspberry Pi header")
