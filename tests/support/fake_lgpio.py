"""lgpio and the GPIO chips in sysfs, so that gpiozero's real pin factory runs without a Pi."""

import sys
import time
from collections import defaultdict
from types import SimpleNamespace

from landsight.device import gpio_chip

PI_5_REVISION = 0xD04170
_OTHER_CHIP = "brcm,bcm7445-gpio\0brcm,brcmstb-gpio"
# The `compatible` property of each chip, by chip number.
PI_5_CHIPS = {11: _OTHER_CHIP, 12: _OTHER_CHIP, 13: _OTHER_CHIP, 14: _OTHER_CHIP, 15: "raspberrypi,rp1-gpio"}
_OUTPUT_FLAG = 1 << 1


def install_chips(monkeypatch, directory, compatible_by_chip):
    for chip_number, compatible in compatible_by_chip.items():
        (node := directory / f"gpiochip{chip_number}" / "of_node").mkdir(parents=True)
        (node / "compatible").write_text(compatible + "\0")
    monkeypatch.setattr(gpio_chip, "GPIO_DEVICES_DIRECTORY", directory)


def install_lgpio(monkeypatch, directory):
    """A Pi 5 whose kernel numbers the chips from 11, in the service's environment."""
    install_chips(monkeypatch, directory, PI_5_CHIPS)
    lgpio = FakeLgpio()
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setattr("gpiozero.pins.lgpio.lgpio", lgpio)
    monkeypatch.setattr("gpiozero.pins.local.get_pi_revision", lambda: PI_5_REVISION)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "lgpio")
    return lgpio


class FakeLgpio:
    """A handle is the chip's number. Only the header's chip has the requested lines."""

    SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
    RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3

    class error(Exception):
        pass

    def __init__(self):
        self.open_chips, self.busy_pins = [], set()
        self.levels, self.written_levels, self.debounce_microseconds = {}, defaultdict(list), {}
        self._modes, self._callbacks = {}, {}

    def drive_pin(self, pin, level):
        self.levels[pin] = level
        self._callbacks[pin](15, pin, level, time.monotonic_ns())

    def gpiochip_open(self, chip_number):
        if chip_number not in PI_5_CHIPS:
            raise self.error("can not open gpiochip")
        self.open_chips.append(chip_number)
        return chip_number

    def gpiochip_close(self, handle):
        self.open_chips.remove(handle)

    def gpio_claim_input(self, handle, pin, flags=0):
        self._claim_pin(handle, pin, flags)
        self.levels[pin] = int(bool(flags & self.SET_PULL_UP))

    def gpio_claim_output(self, handle, pin):
        self._claim_pin(handle, pin, _OUTPUT_FLAG)

    def gpio_claim_alert(self, handle, pin, edges, flags):
        self._claim_pin(handle, pin, flags)

    def gpio_free(self, handle, pin):
        del self._modes[pin]

    def gpio_get_mode(self, handle, pin):
        return self._modes[pin]

    def gpio_read(self, handle, pin):
        return self.levels[pin]

    def gpio_write(self, handle, pin, level):
        self.levels[pin] = level
        self.written_levels[pin].append(level)

    def gpio_set_debounce_micros(self, handle, pin, microseconds):
        self.debounce_microseconds[pin] = microseconds

    def callback(self, handle, pin, edges, function):
        self._callbacks[pin] = function
        return SimpleNamespace(cancel=lambda: self._callbacks.pop(pin))

    def _claim_pin(self, handle, pin, mode):
        if PI_5_CHIPS[handle] == _OTHER_CHIP:
            raise self.error("GPIO not allocated")
        if pin in self.busy_pins:
            raise self.error("GPIO busy")
        self._modes[pin] = mode
