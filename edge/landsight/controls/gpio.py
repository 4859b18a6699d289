"""The shutter button and the status LED."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from landsight.device.gpio_chip import find_header_chip
from landsight.device.protocols import Adapter, Device, State, Status
from landsight.errors import LandsightError, import_extra
from landsight.settings.root import Settings

log = logging.getLogger(__name__)

_DEBOUNCE_SECONDS = 0.03
"""A longer time would delay every press, and drop short ones."""

_UNKNOWN_BLINK_PATTERN = {"on_time": 0.12, "off_time": 0.12, "n": 2}
_ENROLLING_BLINK_PATTERN = {"on_time": 0.05, "off_time": 0.05}
_ERROR_BLINK_PATTERN = {"on_time": 0.5, "off_time": 0.25, "n": 3}


class GpioControl(Adapter):
    """A press triggers the shutter, and a long press enrolls. The LED is on while the state has a label."""

    name = "gpio"

    def __init__(self, settings: Settings) -> None:
        self.has_shutter_button = settings.button is not None
        self._gpiozero = import_extra("gpiozero", "device")
        self._settings = settings
        self._pin_resources = contextlib.ExitStack()
        self._led: Any = None
        self._has_label = False
        # gpiozero's callbacks must return at once, or it misses the release. This thread also owns the LED.
        self._executor = ThreadPoolExecutor(1, "button")
        self._futures_by_action: dict[Callable[[], None], Future[None]] = {}

    def start(self, device: Device) -> None:
        self._device = device
        try:
            self._claim_pins()
        except Exception as error:  # Pin libraries share no exception type.
            self._pin_resources.close()
            raise LandsightError(
                f"Cannot use the GPIO pins ({error}). They need a Pi, `sudo apt install python3-lgpio`, "
                "the group `gpio`, and a writable working directory."
            ) from error

    def handle_state(self, state: State) -> None:
        self._executor.submit(self._update_led, state.label is not None)

    def get_status(self) -> Status:
        pins = {"button": self._settings.button, "LED": self._settings.led}
        return Status(True, ", ".join(f"{role} on GPIO {pin}" for role, pin in pins.items() if pin is not None))

    def close(self) -> None:
        self._executor.submit(self._pin_resources.close).result()
        self._executor.shutdown()

    def _claim_pins(self) -> None:
        chip_number = find_header_chip()
        from gpiozero.pins.lgpio import LGPIOFactory  # It imports lgpio, which only a Pi has.

        settings = self._settings
        # By default gpiozero opens chip 0 or 4, and on some kernels the header is neither.
        factory = self._pin_resources.enter_context(contextlib.closing(LGPIOFactory(chip=chip_number)))
        if settings.led is not None:
            self._led = self._pin_resources.enter_context(self._gpiozero.LED(settings.led, pin_factory=factory))
        if settings.button is not None:
            button = self._gpiozero.Button(
                settings.button, bounce_time=_DEBOUNCE_SECONDS, hold_time=settings.hold_seconds, pin_factory=factory
            )
            self._pin_resources.enter_context(button)
            button.when_pressed = lambda: self._submit_action(self._trigger_shutter)
            button.when_held = lambda: self._submit_action(self._enroll_landmark)

    def _submit_action(self, action: Callable[[], None]) -> None:
        """A press is ignored while the same `action` is still pending."""
        if action not in self._futures_by_action or self._futures_by_action[action].done():
            self._futures_by_action[action] = self._executor.submit(self._run_action, action)

    def _run_action(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as error:  # Nothing reads the future's exception.
            log.warning("button: %s", error)
            self._blink_led(_ERROR_BLINK_PATTERN)

    def _trigger_shutter(self) -> None:
        if self._device.trigger_shutter().label is None:
            self._has_label = False
            self._blink_led(_UNKNOWN_BLINK_PATTERN)

    def _enroll_landmark(self) -> None:
        self._blink_led(_ENROLLING_BLINK_PATTERN)
        result = self._device.enroll_from_camera(None)
        log.info("Taught %s. `landsight rename` changes the name.", ", ".join(result.landmarks) or "nothing new")
        self._has_label = True  # Makes `_update_led` end the blinking even if the state is unknown.
        self._update_led(self._device.get_state().label is not None)

    def _update_led(self, has_label: bool) -> None:
        if self._led is not None:
            if has_label:
                self._led.on()
            elif self._has_label:  # A repeated unknown must not interrupt a blink pattern.
                self._led.off()
        self._has_label = has_label

    def _blink_led(self, pattern: dict[str, Any]) -> None:
        if self._led is not None:
            self._led.blink(**pattern)
