"""A new user's machine: a clone of the committed repository, and a PATH whose python3 Landsight does not support."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SYSTEM_PROGRAMS = "basename bash cat cmp cp dirname git mkdir realpath rm sed sh tr uname unshare"
SUPPORTED_PYTHON = Path(sys.executable).resolve()


class UserMachine:
    def __init__(self, directory):
        self.checkout, self.bin_directory = directory / "my checkout", directory / "bin"
        self.tool_directory = directory / "tools/landsight"
        subprocess.run(["git", "clone", "--quiet", ROOT, self.checkout], check=True)
        self.bin_directory.mkdir()
        for name in SYSTEM_PROGRAMS.split():
            self.add_program(name, shutil.which(name))
        self.add_program("python3", os.environ["UNSUPPORTED_PYTHON"])
        self.add_program("python3.14", SUPPORTED_PYTHON)
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHON"} | {
            "PATH": str(self.bin_directory),
            "UV_TOOL_DIR": str(self.tool_directory.parent),
            "UV_TOOL_BIN_DIR": str(self.bin_directory),
            "UV_PYTHON_INSTALL_DIR": str(directory / "pythons"),
            "LANDSIGHT_INDEX": str(directory / "index.landsight"),
            "LANDSIGHT_SETTINGS": os.devnull,
        }

    def add_program(self, name, target):
        (self.bin_directory / name).symlink_to(target)

    def add_uv(self):
        self.add_program("uv", shutil.which("uv"))

    def add_script(self, name, body):
        path = self.bin_directory / name
        path.unlink(missing_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def run(self, command, *, expected_status=0, offline=False, directory=None):
        arguments = [*(["unshare", "--net"] if offline else []), "bash", "-ec", command]
        result = subprocess.run(
            arguments, cwd=directory or self.checkout, env=self.environment, capture_output=True, text=True
        )
        assert result.returncode == expected_status, result.stdout + result.stderr
        return result

    def install_as_in_readme(self, keyword):
        """Run the README's one install command that contains `keyword`."""
        commands = re.findall(r"^uv .* install .*", (self.checkout / "README.md").read_text(), re.MULTILINE)
        [command] = [command for command in commands if keyword in command]
        self.add_uv()
        self.run(command.replace("git+URL", f"git+{ROOT.as_uri()}"))
