"""Redraws a panel when the state or the camera's frame changes."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import closing

from landsight.device.protocols import Adapter, Device, FrameSnapshot, State, Status
from landsight.errors import LandsightError
from landsight.frames.image import FRAME_LONG_SIDE, Image
from landsight.outputs.screen.layout import render_screen
from landsight.outputs.screen.luma_panel import LumaPanel
from landsight.outputs.screen.panel import Panel, PanelError
from landsight.settings.screen import ScreenSettings

_RETRY_INTERVAL_SECONDS = 5.0


def open_panel(settings: ScreenSettings) -> Panel:
    if settings.panel != "framebuffer":
        return LumaPanel(settings)
    from landsight.outputs.screen.framebuffer import Framebuffer  # It imports fcntl, which only Unix has.

    return Framebuffer(settings)


class ScreenOutput(Adapter):
    """The panel is opened in `run_task`, not in `start`, so that a missing panel never ends a run."""

    name = "screen"

    def __init__(self, settings: ScreenSettings) -> None:
        self._settings = settings
        self._status = Status(True, "starting")
        self._wake_up = threading.Event()
        self._closing = threading.Event()

    def start(self, device: Device) -> None:
        self._device = device

    def handle_state(self, state: State) -> None:
        self._wake_up.set()

    def run_task(self) -> Iterator[None]:
        try:
            with closing(open_panel(self._settings)) as panel:
                yield from self._draw_until_closed(panel)
        except LandsightError:
            raise
        except Exception as error:
            raise PanelError(f"Drawing failed with {type(error).__name__}: {error}. Check [screen].") from error

    def get_retry_interval(self, error: Exception) -> float | None:
        # Any other error is an invalid setting or a missing package, and requires a restart.
        return _RETRY_INTERVAL_SECONDS if isinstance(error, PanelError) else None

    def get_status(self) -> Status:
        return self._status

    def close(self) -> None:
        self._closing.set()
        self._wake_up.set()

    def _draw_until_closed(self, panel: Panel) -> Iterator[None]:
        drawn_content = None
        while not self._closing.is_set():
            state, snapshot = self._device.get_state(), self._device.get_snapshot()
            text = state.label or ("unknown" if snapshot else "no camera")
            confidence = round(state.confidence, 2) if state.label else None
            viewfinder_snapshot = snapshot if self._settings.viewfinder else None
            content = (text, confidence, viewfinder_snapshot and viewfinder_snapshot.frame_number)
            if content != drawn_content:
                frame = _select_frame(viewfinder_snapshot, panel) if viewfinder_snapshot else None
                panel.show(render_screen(panel.size, panel.is_monochrome, frame, text, confidence))
                self._status = Status(True, f"{self._settings.panel}, {panel.size[0]}×{panel.size[1]}")
                drawn_content = content
            yield
            self._wake_up.wait(1 / self._settings.fps)
            self._wake_up.clear()


def _select_frame(snapshot: FrameSnapshot, panel: Panel) -> Image:
    """The downscaled frame if it has enough pixels for `panel`, because it is faster to resize."""
    return snapshot.frame if min(panel.size) <= FRAME_LONG_SIDE else snapshot.image
