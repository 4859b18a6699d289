"""Builds the loop, its outputs and its controls from the settings, and runs it until a signal stops it."""

from __future__ import annotations

import io
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from landsight.api.index import Index
from landsight.controls.gpio import GpioControl
from landsight.device import systemd
from landsight.device.camera import Camera
from landsight.device.loop import Loop
from landsight.device.protocols import Adapter
from landsight.errors import import_extra
from landsight.outputs.terminal import TerminalOutput, print_state
from landsight.settings.root import Settings
from landsight.sources.source import ImageTransform, Source

_DUPLICATE_SIGNAL_WINDOW_SECONDS = 1
"""Wrappers such as `timeout` deliver each signal twice."""


def run_device(index: Index, source: Source, transform: ImageTransform, settings: Settings, as_json: bool) -> Loop:
    """Run until a recording ends, or until SIGINT or SIGTERM."""
    stop_event = threading.Event()
    adapters = list(_create_configured_adapters(settings))
    # If the terminal is the only output, a camera that fails to open is a usage error and is reported at once.
    camera = Camera(source, transform, retry_on_failure=bool(adapters) or systemd.is_service())
    if source.is_live:
        adapters += [TerminalOutput(as_json, stop_event), *_create_live_controls(settings, stop_event)]
        loop = Loop(index, camera, settings, adapters)
    else:
        loop = Loop(index, camera, settings, adapters, partial(print_state, as_json=as_json, is_live=False))
    with _stop_on_signal(stop_event):
        loop.run(stop_event)
    return loop


def has_enrollment_interface(settings: Settings) -> bool:
    """Whether landmarks can be enrolled while the device runs, so that an empty index is a valid start."""
    has_local_control = settings.is_point_and_shoot or settings.button is not None
    has_remote_control = settings.web.port is not None or "teach" in settings.mqtt.commands
    return has_local_control or has_remote_control or systemd.is_service()


def _create_configured_adapters(settings: Settings) -> Iterator[Adapter]:
    if settings.screen.is_enabled:
        yield import_extra("landsight.outputs.screen.output", "device").ScreenOutput(settings.screen)
    if settings.mqtt.url is not None:
        mqtt = import_extra("landsight.outputs.mqtt.output", "mqtt")
        yield mqtt.MqttOutput(settings.mqtt, wait_for_name=systemd.is_service())
    if settings.web.port is not None:
        yield import_extra("landsight.outputs.web.output", "web").WebOutput(settings.web, settings.min_confidence)
    if settings.button is not None or settings.led is not None:
        yield GpioControl(settings)


def _create_live_controls(settings: Settings, stop_event: threading.Event) -> Iterator[Adapter]:
    if hasattr(socket, "AF_UNIX"):
        from landsight.controls.socket_server import ControlServer

        yield ControlServer()
    if settings.is_point_and_shoot and not systemd.is_service() and sys.stdin:
        from landsight.controls.keyboard import KeyboardControl

        # Unbuffered: Python aborts at exit if a thread is blocked inside a buffered reader.
        raw_stdin = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        yield KeyboardControl(io.TextIOWrapper(raw_stdin, sys.stdin.encoding, "replace"), stop_event)


@contextmanager
def _stop_on_signal(stop_event: threading.Event) -> Iterator[None]:
    """The first SIGINT or SIGTERM sets `stop_event`, and a later one raises `KeyboardInterrupt`."""
    first_signal_time: float | None = None

    def handle_signal(*_: object) -> None:
        nonlocal first_signal_time
        if first_signal_time is None:
            first_signal_time = time.monotonic()
            stop_event.set()
        elif time.monotonic() > first_signal_time + _DUPLICATE_SIGNAL_WINDOW_SECONDS:
            raise KeyboardInterrupt

    previous_handlers = {number: signal.signal(number, handle_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
