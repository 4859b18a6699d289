"""Properties of the entire product: help, start-up imports, network use and documentation."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from landsight.cli import landsight
from landsight.errors import LandsightError, import_extra
from support.commands import run_command
from support.programs import require_program

ROOT = Path(__file__).parents[1]
COMMANDS = landsight.list_commands(click.Context(landsight))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True, **options)


@pytest.mark.parametrize("command", COMMANDS)
def test_command_help_has_example(command):
    assert re.search(rf"Examples?:\n.*landsight {command}", run_command(command, "--help").stdout)


def test_help_imports_nothing_heavy():
    import_log = run_python("-X", "importtime", "-m", "landsight", "--help").stderr
    assert not re.search(r"\| +(numpy|cv2|pydantic|onnxruntime|PIL|platformdirs)$", import_log, re.MULTILINE)


def test_version_option_prints_version():
    assert re.search(r"\d+\.\d+\.\d+", run_command("--version").stdout)


def test_shell_completion_offers_commands():
    environment = {"_LANDSIGHT_COMPLETE": "bash_complete", "COMP_WORDS": "landsight rec", "COMP_CWORD": "1"}
    assert run_python("-m", "landsight", env=os.environ | environment).stdout.split() == ["plain,recognize"]


def test_demo_with_cached_model_opens_no_network_socket(tmp_path):
    """Traces system calls, because a library's native code would bypass any monkeypatch."""
    strace = require_program("strace")
    run_command("fetch")

    def trace_sockets(*arguments):
        trace = [strace, "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", tmp_path / "trace"]
        subprocess.run([*trace, sys.executable, *arguments], check=True, capture_output=True)
        return re.findall(r"socket\(AF_INET", (tmp_path / "trace").read_text())

    assert trace_sockets("-c", "import socket; socket.socket()")
    assert not trace_sockets("-m", "landsight", "demo")


@pytest.mark.parametrize(
    ("pip_spec", "expected_command"),
    [
        (object(), "'/my env/python' -m pip install '.[web]'"),
        (None, "uv pip install '.[web]' --python '/my env/python'"),
    ],
    ids=["with pip", "without pip"],
)
def test_missing_extra_error_installs_into_running_interpreter(monkeypatch, pip_spec, expected_command):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: pip_spec)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    with pytest.raises(LandsightError, match=f"needs absent_module.*{re.escape(expected_command)}$"):
        import_extra("absent_module", "web")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_documentation_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked_page = page.parent / target if target else page
        assert linked_page.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked_page.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
