"""External programs that tests start."""

import os
import shutil
import socket

import pytest


def skip_unless_ci(reason):
    """CI installs every dependency, so a missing one fails the test there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require_program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        skip_unless_ci(f"{name} is not installed")
    return path


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
