"""Running the `landsight` command, in this process or as a subprocess."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager

from click.testing import CliRunner

from landsight.cli import landsight
from support.waiting import TIMEOUT_SECONDS


def run_command(*arguments, expected_status=0, input=None):
    """Run a command in this process and check its exit status."""
    result = CliRunner().invoke(landsight, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == expected_status, result.output
    return result


def run_json_command(*arguments, expected_status=0):
    return parse_json_lines(run_command(*arguments, "--json", expected_status=expected_status).stdout)


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class CommandProcess(subprocess.Popen):
    def read_json(self):
        line = self.stdout.readline()
        assert line, f"stdout was closed; stderr: {self.stderr.read()}"
        return json.loads(line)


@contextmanager
def start_command(*arguments, **environment):
    """Start a command as a subprocess. It is killed on exit, or after a timeout so that no read blocks forever."""
    command = [sys.executable, "-m", "landsight", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    inherited = {name: value for name, value in os.environ.items() if name != "JOURNAL_STREAM"}
    with CommandProcess(command, env=inherited | environment, text=True, bufsize=1, **pipes) as process:
        timer = threading.Timer(4 * TIMEOUT_SECONDS, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()
