"""Fixtures for tests that run the camera loop."""

import socket
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def camera():
    """At 20 frames per second, from a viewpoint that the `index` fixture has enrolled."""
    from support.device import FakeCamera

    return FakeCamera(seed=1, frame_interval_seconds=0.05)


@pytest.fixture
def short_retry_intervals(monkeypatch):
    """Also lengthens the stall timeouts, so that a loaded machine does not trigger them.

    These are module constants because tests change them while a loop runs, and because commands construct cameras.
    """
    monkeypatch.setattr("landsight.device.camera.POLL_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr("landsight.device.camera.REOPEN_INTERVALS_SECONDS", (0.02,))
    monkeypatch.setattr("landsight.device.camera.FRAME_TIMEOUT_SECONDS", 30)
    monkeypatch.setattr("landsight.device.stall.MIN_TIMEOUT_SECONDS", 30)
    monkeypatch.setattr("landsight.device.burst.FRAME_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("landsight.device.protocols.DEFAULT_RETRY_INTERVAL_SECONDS", 0.02)


@pytest.fixture
def socket_directory(monkeypatch):
    """The directory of control sockets. `tmp_path` would exceed the length limit of a Unix socket path."""
    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.setenv("XDG_CACHE_HOME", directory)
        monkeypatch.setattr("landsight.paths.SERVICE_RUNTIME_DIRECTORY", Path(directory, "run"))
        yield Path(directory)


class FakeSystemd:
    """Receives sd_notify messages."""

    def __init__(self, notify_socket):
        self._socket, self._messages = notify_socket, []

    def count_messages(self, message):
        try:
            while True:
                self._messages += self._socket.recv(4096, socket.MSG_DONTWAIT).decode().splitlines()
        except BlockingIOError:
            return self._messages.count(message)


@pytest.fixture
def systemd(socket_directory, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify_socket:
        notify_socket.bind(str(socket_directory / "notify"))
        monkeypatch.setenv("NOTIFY_SOCKET", notify_socket.getsockname())
        monkeypatch.setenv("WATCHDOG_USEC", "400000")
        yield FakeSystemd(notify_socket)
