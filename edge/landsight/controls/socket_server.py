"""The server of the control socket. File permissions restrict it to the process's user and group. Unix only."""

from __future__ import annotations

import contextlib
import json
import os
import socketserver
import threading
from pathlib import Path
from typing import Any

from landsight import paths
from landsight.controls.socket_client import SOCKET_TIMEOUT_SECONDS, find_running_service, list_socket_paths
from landsight.controls.socket_messages import encode_answer, encode_health, encode_image, encode_line
from landsight.device.protocols import Adapter, Device, Status
from landsight.errors import LandsightError, SourceError
from landsight.frames.image import Image

_MAX_REQUEST_BYTES = 16_000
_SHUTDOWN_POLL_INTERVAL_SECONDS = 0.25


class ControlServer(Adapter):
    name = "control"

    def __init__(self) -> None:
        self._server: socketserver.UnixStreamServer | None = None
        self._status = Status(True)

    def start(self, device: Device) -> None:
        """Reports an error as its status instead of raising, because the loop is useful without the socket."""
        if find_running_service(device.index.path):
            self._status = Status(True, "Another Landsight has this index, and commands go to that one.")
            return
        service_path, user_path = list_socket_paths(device.index.path)
        is_shared = os.access(paths.SERVICE_RUNTIME_DIRECTORY, os.W_OK)
        self._socket_path = service_path if is_shared else user_path
        try:
            self._server = _start_server(self._socket_path, 0o660 if is_shared else 0o600, device)
        except OSError as error:
            self._status = Status(False, f"Cannot listen at {self._socket_path}: {error}. Check that directory.")

    def get_status(self) -> Status:
        return self._status

    def close(self) -> None:
        if self._server:
            self._socket_path.unlink(missing_ok=True)
            self._server.shutdown()
            self._server.server_close()


def _start_server(socket_path: Path, mode: int, device: Device) -> socketserver.UnixStreamServer:
    class RequestHandler(socketserver.StreamRequestHandler):
        timeout = SOCKET_TIMEOUT_SECONDS

        def handle(self) -> None:
            with contextlib.suppress(OSError):  # The client has disconnected.
                if line := self.rfile.readline(_MAX_REQUEST_BYTES):
                    self.wfile.write(encode_line(_build_response(device, line)))

    socket_path.parent.mkdir(parents=True, exist_ok=True)
    socket_path.unlink(missing_ok=True)  # A crashed process leaves its socket file.
    server = socketserver.ThreadingUnixStreamServer(os.fspath(socket_path), RequestHandler, bind_and_activate=False)
    server.daemon_threads = True
    server.server_bind()
    socket_path.chmod(mode)  # Before `listen`, so that no client connects under the default permissions.
    server.server_activate()
    threading.Thread(
        target=server.serve_forever, args=[_SHUTDOWN_POLL_INTERVAL_SECONDS], name="control", daemon=True
    ).start()
    return server


def _build_response(device: Device, line: bytes) -> dict[str, Any]:
    try:
        return {"result": _execute_request(device, _parse_request(line))}
    except (LandsightError, OSError) as error:
        return {"error": str(error)}


def _parse_request(line: bytes) -> object:
    """None if `line` is not valid JSON."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _execute_request(device: Device, request: object) -> object:
    match request:
        case {"command": "get_health"}:
            return encode_health(device.get_health())
        case {"command": "capture_image"}:
            return encode_image(_get_latest_image(device))
        case {"command": "trigger_shutter"}:
            return encode_answer(device.trigger_shutter())
        case {"command": "enroll_from_camera", "name": str() | None as name}:
            return device.enroll_from_camera(name).to_json()
        case {"command": "enroll_negative_from_camera"}:
            return device.enroll_negative_from_camera().to_json()
    raise LandsightError("The running Landsight does not understand this request. If it is older, restart it.")


def _get_latest_image(device: Device) -> Image:
    if (snapshot := device.get_snapshot()) is None:
        camera_status = device.get_health().components["camera"]
        raise SourceError("The camera is still starting. Try again." if camera_status.ok else camera_status.detail)
    return snapshot.image
