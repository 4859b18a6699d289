"""Checks that the HDMI kiosk's systemd unit is running and has what it needs."""

from __future__ import annotations

import subprocess
from pathlib import Path

from landsight.device.protocols import Status

UNIT_NAME = "landsight-kiosk.service"
ENABLED_UNIT_LINK = Path("/etc/systemd/system/multi-user.target.wants", UNIT_NAME)


def check_service() -> Status | None:
    """Return None unless the kiosk unit is enabled."""
    if not ENABLED_UNIT_LINK.exists():
        return None
    if _get_unit_property("display-manager.service", "ActiveState") == "active":
        return Status(
            False,
            "A desktop's display manager holds the screen. "
            "Run `sudo systemctl set-default multi-user.target`, then reboot.",
        )
    if _get_unit_property("polkit.service", "LoadState") == "not-found":
        return Status(False, "The compositor needs polkitd, which is not installed. Run: sudo apt install polkitd")
    if _get_unit_property(UNIT_NAME, "ActiveState") != "active":
        return Status(False, f"The kiosk is not running. For the cause, run: journalctl -e -u {UNIT_NAME}")
    return Status(True, "running")


def _get_unit_property(unit_name: str, property_name: str) -> str:
    command = ["systemctl", "show", "--value", "--property", property_name, unit_name]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
