"""Point-and-shoot commands from standard input. Line-based input works in every terminal and in a pipe."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterable

from landsight.device.protocols import Adapter, Device
from landsight.errors import LandsightError

log = logging.getLogger(__name__)

_HELP_TEXT = "Enter: take a shot.  t NAME: teach what the camera sees.  i: ignore this view.  q: quit."


class KeyboardControl(Adapter):
    name = "keys"

    def __init__(self, lines: Iterable[str], stop_event: threading.Event) -> None:
        self._lines, self._stop_event = lines, stop_event

    def start(self, device: Device) -> None:
        log.info(_HELP_TEXT)
        # Not `run_task`: `close` cannot interrupt a read from standard input.
        threading.Thread(target=self._process_commands, args=[device], name="keys", daemon=True).start()

    def _process_commands(self, device: Device) -> None:
        for line in self._lines:
            key, _, landmark_name = line.strip().partition(" ")
            try:
                self._execute_command(device, key.lower(), landmark_name or None)
            except LandsightError as error:
                log.warning("%s", error)

    def _execute_command(self, device: Device, key: str, landmark_name: str | None) -> None:
        match key, landmark_name:
            case "", None:
                device.trigger_shutter()
            case "t", _:
                log.info("Taught %s.", ", ".join(device.enroll_from_camera(landmark_name).landmarks) or "nothing new")
            case "i", None:
                device.enroll_negative_from_camera()
                log.info("This view will stay unknown.")
            case "q", None:
                self._stop_event.set()
            case _:
                log.info(_HELP_TEXT)
