"""Default file locations: the installed service's directories if it exists, otherwise the user's."""

from __future__ import annotations

import contextlib
import os
import stat
from pathlib import Path

import platformdirs

SERVICE_SETTINGS_PATH = Path("/etc/landsight/landsight.toml")
SERVICE_STATE_DIRECTORY = Path("/var/lib/landsight")
SERVICE_RUNTIME_DIRECTORY = Path("/run/landsight")
SERVICE_PERMISSION_HINT = "Use sudo, or join the service's group with `sudo adduser $USER landsight` and log in again."


def is_service_installed() -> bool:
    """If it is, all commands use the service's settings, index and models."""
    return os.access(SERVICE_SETTINGS_PATH, os.F_OK)


def find_settings_file() -> Path | None:
    if override := os.environ.get("LANDSIGHT_SETTINGS"):
        return Path(override)
    if is_service_installed():
        return SERVICE_SETTINGS_PATH
    user_path = platformdirs.user_config_path("landsight", False) / "landsight.toml"
    return user_path if os.access(user_path, os.F_OK) else None


def resolve_index_path(configured_path: Path | None = None) -> Path:
    """The first of `$LANDSIGHT_INDEX`, `configured_path` (the `index` setting) and the default location."""
    directory = SERVICE_STATE_DIRECTORY if is_service_installed() else platformdirs.user_data_path("landsight", False)
    return Path(os.environ.get("LANDSIGHT_INDEX") or configured_path or directory / "index.landsight")


def get_models_directory() -> Path:
    has_service_access = is_service_installed() and os.access(SERVICE_STATE_DIRECTORY, os.X_OK)
    directory = SERVICE_STATE_DIRECTORY if has_service_access else get_cache_directory()
    return Path(os.environ.get("LANDSIGHT_MODELS") or directory / "models")


def get_cache_directory() -> Path:
    return platformdirs.user_cache_path("landsight", False)


def grant_service_group_access() -> None:
    """Give the service's group the owner's permissions on this user's files in `SERVICE_STATE_DIRECTORY`.

    A umask is not enough, because SQLite never creates a group-writable file.
    """
    if not is_service_installed() or not os.access(SERVICE_STATE_DIRECTORY, os.R_OK | os.W_OK):
        return
    group_id = SERVICE_STATE_DIRECTORY.stat().st_gid
    # File descriptors, because the service could replace a path with a symlink to one of root's files. O_PATH, because
    # closing any other kind of descriptor would release the locks that SQLite holds on the same file.
    for _, directory_names, file_names, parent_fd in os.fwalk(SERVICE_STATE_DIRECTORY):
        for name in directory_names + file_names:
            with contextlib.suppress(OSError):  # The file was deleted concurrently.
                fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent_fd)
                try:
                    _grant_group_access(fd, group_id)
                finally:
                    os.close(fd)


def _grant_group_access(fd: int, group_id: int) -> None:
    status = os.fstat(fd)
    mode = status.st_mode | (status.st_mode & stat.S_IRWXU) >> 3
    if status.st_uid == os.geteuid() and not stat.S_ISLNK(mode) and (status.st_gid, status.st_mode) != (group_id, mode):
        path = Path(f"/proc/self/fd/{fd}")
        os.chown(path, -1, group_id)
        path.chmod(stat.S_IMODE(mode))
