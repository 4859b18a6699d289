"""The client of the control socket. Only one process can open a camera, so commands use the running service's."""

from __future__ import annotations

import hashlib
import json
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from landsight import paths
from landsight.controls.socket_messages import (
    decode_answer,
    decode_enrollment_result,
    decode_health,
    decode_image,
    encode_line,
)
from landsight.device.protocols import Health
from landsight.enrollment.results import Taught
from landsight.errors import LandsightError
from landsight.frames.image import Image
from landsight.recognition.results import Answer

T = TypeVar("T")

SOCKET_TIMEOUT_SECONDS = 10.0
_RECOGNITION_TIMEOUT_SECONDS = 120.0
"""For commands that recognise or enroll frames, which may first load a model."""


@dataclass(frozen=True)
class ControlClient:
    """Implements `CameraControl`. An error in the service is raised as a `LandsightError` with the same message."""

    socket_path: Path

    def get_health(self) -> Health:
        return self._send_command("get_health", decode_health, SOCKET_TIMEOUT_SECONDS)

    def capture_image(self) -> Image:
        return self._send_command("capture_image", decode_image, SOCKET_TIMEOUT_SECONDS)

    def trigger_shutter(self) -> Answer:
        return self._send_command("trigger_shutter", decode_answer, _RECOGNITION_TIMEOUT_SECONDS)

    def enroll_from_camera(self, name: str | None) -> Taught:
        return self._send_command(
            "enroll_from_camera", decode_enrollment_result, _RECOGNITION_TIMEOUT_SECONDS, name=name
        )

    def enroll_negative_from_camera(self) -> Taught:
        return self._send_command("enroll_negative_from_camera", decode_enrollment_result, _RECOGNITION_TIMEOUT_SECONDS)

    def _send_command(self, command: str, decode: Callable[[Any], T], timeout_seconds: float, **arguments: Any) -> T:
        try:
            with _open_connection(self.socket_path, timeout_seconds) as connection, connection.makefile("rb") as reader:
                connection.sendall(encode_line({"command": command, **arguments}))
                response = json.loads(reader.readline())
            if "error" in response:
                raise LandsightError(response["error"])
            return decode(response["result"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise LandsightError("The running Landsight does not answer. Restart it, and try again.") from error


def list_socket_paths(index_path: Path) -> list[Path]:
    """The socket paths for `index_path`: in the service's runtime directory, then the user's. Empty on Windows."""
    if not hasattr(socket, "AF_UNIX"):
        return []
    file_name = f"control-{hashlib.sha256(os.fsencode(index_path.resolve())).hexdigest()[:8]}.sock"
    return [paths.SERVICE_RUNTIME_DIRECTORY / file_name, paths.get_cache_directory() / file_name]


def find_running_service(index_path: Path) -> ControlClient | None:
    """A client for the `landsight run` process that has a live camera and uses `index_path`, if there is one."""
    for socket_path in list_socket_paths(index_path):
        try:
            _open_connection(socket_path, SOCKET_TIMEOUT_SECONDS).close()
        except PermissionError as error:
            if index_path.parent == paths.SERVICE_STATE_DIRECTORY:
                raise LandsightError(f"You may not connect to the service. {paths.SERVICE_PERMISSION_HINT}") from error
        except OSError:
            continue
        else:
            return ControlClient(socket_path)
    return None


def _open_connection(socket_path: Path, timeout_seconds: float) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(timeout_seconds)
        connection.connect(os.fspath(socket_path))
    except OSError:
        connection.close()
        raise
    return connection
