"""Checks that the user who runs the loop can access the index, and the device nodes that the settings need."""

from __future__ import annotations

import grp
import os
import pwd
import shlex
from collections.abc import Iterator
from pathlib import Path

from landsight import paths
from landsight.device.protocols import Status
from landsight.settings.root import Settings

DEVICES_DIRECTORY = Path("/dev")
SERVICE_USER = "landsight"

_READ_WRITE_BITS = 0o6


def check_access(settings: Settings, index_path: Path) -> Status:
    is_installed = paths.is_service_installed()
    try:
        user = pwd.getpwnam(SERVICE_USER) if is_installed else pwd.getpwuid(os.geteuid())
    except KeyError:
        return Status(not is_installed, "The user has no account here. On a Pi, run deploy/install.sh again.")
    for path in (index_path.parent, index_path):
        if path.exists() and not _has_read_write_access(user, path):
            fix = f"sudo chown {user.pw_name}: {shlex.quote(str(path))}"
            return Status(False, f"The user {user.pw_name} cannot write {path}. Run: {fix}")
    for nodes in _find_required_device_nodes(settings):
        if nodes and not any(_has_read_write_access(user, node) for node in nodes):
            if group_id := nodes[0].stat().st_gid:
                fix = f"Run `sudo adduser {user.pw_name} {grp.getgrgid(group_id).gr_name}`"
            else:
                fix = "Add a udev rule"
            return Status(False, f"The user {user.pw_name} cannot use {nodes[0]}. {fix}, then reboot.")
    return Status(True, f"user {user.pw_name}")


def _find_required_device_nodes(settings: Settings) -> Iterator[list[Path]]:
    """Yield the existing nodes of each required device type. The camera and screen checks report missing nodes."""
    patterns = []
    if settings.source in (None, "pi", "usb") or str(settings.source).isdigit():
        patterns += ["video[0-9]*", "media[0-9]*"]
    screen = settings.screen
    if screen.panel == "framebuffer":
        yield [screen.framebuffer] if screen.framebuffer.exists() else []
    elif screen.panel:
        patterns += ["i2c-*"] if screen.effective_bus == "i2c" else ["spidev*", "gpiochip*"]
    if settings.button is not None or settings.led is not None:
        patterns.append("gpiochip*")
    for pattern in patterns:
        yield sorted(DEVICES_DIRECTORY.glob(pattern))


def _has_read_write_access(user: pwd.struct_passwd, path: Path) -> bool:
    if user.pw_uid == os.geteuid():
        return os.access(path, os.R_OK | os.W_OK)  # This includes the ACLs that a desktop login grants.
    file_status = path.stat()
    is_group_member = file_status.st_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    mode_shift = 6 if file_status.st_uid == user.pw_uid else 3 if is_group_member else 0
    return (file_status.st_mode >> mode_shift) & _READ_WRITE_BITS == _READ_WRITE_BITS
