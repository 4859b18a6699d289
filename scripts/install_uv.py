"""Installs uv from PyPI as TARGET_DIRECTORY/bin/uv. Needs only the standard library of Python 3.9 or later.

Usage: install_uv.py TARGET_DIRECTORY
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

PIP_METADATA_URL = "https://pypi.org/pypi/pip/json"
TIMEOUT_SECONDS = 30


def download_pip(directory: Path) -> Path:
    """Return a path that Python runs as pip. Debian's Python has neither pip nor ensurepip by default."""
    with urlopen(PIP_METADATA_URL, timeout=TIMEOUT_SECONDS) as response:
        wheel_url = next(file["url"] for file in json.load(response)["urls"] if file["packagetype"] == "bdist_wheel")
    wheel_path = directory / "pip.whl"
    with urlopen(urljoin(PIP_METADATA_URL, wheel_url), timeout=TIMEOUT_SECONDS) as response:
        wheel_path.write_bytes(response.read())
    return wheel_path / "pip"


def install_uv(target_directory: str) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        pip = ["-m", "pip"] if importlib.util.find_spec("pip") else [str(download_pip(Path(temporary_directory)))]
        options = ["--no-user", "--upgrade", "--only-binary", ":all:", "--retries", "2", "--target", target_directory]
        subprocess.run([sys.executable, "-I", *pip, "install", *options, "uv"], check=True)


if __name__ == "__main__":
    install_uv(sys.argv[1])
