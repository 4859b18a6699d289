"""The default value of the `name` setting."""

from __future__ import annotations

import hashlib
import re
import socket
import uuid
from pathlib import Path

DEVICE_NAME_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
"""Valid both in an MQTT topic and as an id in Home Assistant."""


def get_default_device_name(sysfs_directory: Path = Path("/sys")) -> str:
    """The host name and a hash of a hardware id. A cloned SD card has the same host name and machine id."""
    host_name = re.sub(r"[^a-z0-9_-]", "-", socket.gethostname().lower().partition(".")[0])[:40]
    return f"{host_name or 'device'}-{hashlib.sha256(_read_hardware_id(sysfs_directory)).hexdigest()[:8]}"


def _read_hardware_id(sysfs_directory: Path) -> bytes:
    """The board's serial number, or else a MAC address."""
    serial_number_path = sysfs_directory / "firmware/devicetree/base/serial-number"
    if serial_number_path.is_file():
        return serial_number_path.read_bytes()
    # Bridges and tunnels are transient and have no `device`. Wired interfaces, whose address is fixed, sort first.
    device_paths = sorted(sysfs_directory.glob("class/net/*/device"))
    return device_paths[0].with_name("address").read_bytes() if device_paths else uuid.getnode().to_bytes(6)
