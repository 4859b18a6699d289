"""Executes the commands that arrive on `command/<name>`."""

from __future__ import annotations

from typing import Any

from landsight.device.protocols import Device
from landsight.errors import LandsightError
from landsight.index.names import clean_name
from landsight.settings.mqtt import MqttCommand


def execute_command(device: Device, command: MqttCommand, payload: bytes) -> dict[str, Any]:
    """Return the message for the `result` topic. For `teach` and `forget`, `payload` is a landmark name."""
    try:
        return {"command": command, "ok": True} | _dispatch_command(device, command, payload)
    except UnicodeDecodeError:
        return build_error_result(command, "The name is not UTF-8 text. Send it in the encoding UTF-8.")
    except (LandsightError, OSError) as error:
        return build_error_result(command, str(error))


def build_error_result(command: MqttCommand, error_message: str) -> dict[str, Any]:
    return {"command": command, "ok": False, "error": error_message}


def _dispatch_command(device: Device, command: MqttCommand, payload: bytes) -> dict[str, Any]:
    if command == "shutter":
        return device.trigger_shutter().to_json()
    landmark_name = clean_name(payload.decode("utf-8-sig"))
    if command == "teach":
        return device.enroll_from_camera(landmark_name).to_json()
    device.index.forget(landmark_name)
    return {"forgotten": landmark_name}
