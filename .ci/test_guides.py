"""Runs the manual's commands and Python examples in a directory with the files that they name. See `.ci/package`."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import pytest

from landsight import Index
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image
from support.model_files import write_onnx
from support.mosquitto import Mosquitto
from support.programs import find_free_port
from support.videos import write_video
from support.waiting import TIMEOUT_SECONDS
from user_machine import UserMachine

ROOT = Path(__file__).parents[1]
LIGHTHOUSE, CASTLE, MILL, BRIDGE, CLOCK, TEMPLE = LANDMARK_TEXTS
COMMAND_PATTERN = re.compile(
    r"^(?: {4}|\$ )?(?:sudo )?((?:landsight|curl|mosquitto_\w+|TOKEN=)(?:.*\\\n)*.*?)(?: +#.*)?$", re.MULTILINE
)
LONG_RUNNING_PATTERN = re.compile(r"landsight (run(?!.*\.mp4)|demo --web|watch(?!.*--once))|curl -N|mosquitto_sub.* -v")
# The commands in benchmarks.md run for many minutes, on photo sets that are not in the repository.
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.name != "benchmarks.md"]
PAGES_REQUIRING_DEVICE = {"http-api.md", "mqtt.md"}
SETTINGS = 'source = "simulated"\nname = "hall"\n'
MOSQUITTO_TIMEOUT_STATUS = 27
"""The exit status of mosquitto_sub when its -W timeout expires."""


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    for name in (LIGHTHOUSE, CASTLE, MILL):
        (directory / "photos" / name).mkdir(parents=True)
        for seed in range(5):
            cv2.imwrite(str(directory / "photos" / name / f"{seed}.jpg"), render_image(name, seed))
    names_by_stem = {
        "street": CASTLE,
        "tower": LIGHTHOUSE,
        "mill": MILL,
        "front": CLOCK,
        "side": CLOCK,
        "empty-wall": None,
    }
    for seed, (stem, name) in enumerate(names_by_stem.items(), 10):
        cv2.imwrite(str(directory / f"{stem}.jpg"), render_image(name, seed))
    write_video(directory / "walk.mp4", [render_image(MILL, 20)] * 10)
    write_onnx(directory / "resnet18.onnx")
    shutil.copytree(directory / "photos", directory / "archive")

    Index(directory / "index.landsight", create=True).teach_folder(directory / "photos")
    for stem, name in {"museum": BRIDGE, "north": CLOCK, "south": TEMPLE}.items():
        Index(directory / f"{stem}.landsight", create=True).teach(name, [render_image(name, 30)])
    for seed in (1, 2):
        Index(directory / "index.landsight").teach(f"Landmark {seed}", [render_image(TEMPLE, seed)])
    (directory / "landsight.toml").write_text(SETTINGS)
    return directory


@pytest.fixture(scope="module")
def installed_bin_directory(tmp_path_factory):
    machine = UserMachine(tmp_path_factory.mktemp("machine"))
    machine.install_as_in_readme("git+URL")
    return machine.tool_directory / "bin"


@pytest.fixture
def start_command(example_directory, installed_bin_directory, tmp_path):
    """A function that starts a shell command, with the test's own broker and web port substituted."""
    working_directory = shutil.copytree(example_directory, tmp_path / "home")
    broker, port = Mosquitto(tmp_path).start(), str(find_free_port())
    environment = os.environ | {
        "PATH": f"{installed_bin_directory}{os.pathsep}{os.environ['PATH']}",
        "LANDSIGHT_INDEX": str(working_directory / "index.landsight"),
        "LANDSIGHT_SETTINGS": str(working_directory / "landsight.toml"),
        "XDG_DATA_HOME": str(working_directory),
    }
    substitutions = {
        "mqtt://broker.local": broker.url,
        "-h broker.local": f"-h 127.0.0.1 -p {broker.port}",
        "8080": port,
        "demo --web": f"demo --web {port}",
        "/tmp/": "",
        # The simulated camera always starts with the same frame, which cannot be both a negative example and enrolled.
        "--camera --ignore": "--camera --ignore; landsight forget --ignored",
        "curl ": "curl --silent --show-error --fail ",
    }

    def start_process(command, **popen_options):
        for original, replacement in substitutions.items():
            command = command.replace(original, replacement)
        # A CI run that was started in the background ignores SIGINT, and its children would inherit that.
        arguments = ["env", "--default-signal=INT", "bash", "-ec", command]
        return subprocess.Popen(arguments, cwd=working_directory, env=environment, text=True, **popen_options)

    yield start_process
    broker.stop()


@contextmanager
def run_in_background(start_command, command):
    """Enter once `command` has printed a line, and on exit stop it with SIGINT and check its status."""
    with start_command(f"exec {command}", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdin.write("\n")
            process.stdin.flush()
            assert process.stdout.readline(), command
            yield
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_SECONDS) in (0, -signal.SIGINT), command


@pytest.mark.parametrize(
    "page", [page for page in PAGES if COMMAND_PATTERN.search(page.read_text())], ids=lambda page: page.name
)
def test_page_commands_succeed_in_order(page, start_command):
    if page.name == "search.md":
        create_shards = "landsight collect photos --index one.codes; landsight collect archive --index two.codes"
        assert start_command(create_shards).wait() == 0
    requires_device = page.name in PAGES_REQUIRING_DEVICE
    assignments = ""
    with ExitStack() as stack:
        if requires_device:
            stack.enter_context(run_in_background(start_command, "landsight run --web 8080 --mqtt mqtt://broker.local"))
        for command in COMMAND_PATTERN.findall(page.read_text()):
            if command.startswith("TOKEN="):
                assignments += f"{command}\n"
            elif LONG_RUNNING_PATTERN.match(command):
                if not (requires_device and command.startswith("landsight run")):
                    with run_in_background(start_command, command):
                        pass
            else:
                expected_statuses = (0, MOSQUITTO_TIMEOUT_STATUS) if "-W" in command else (0,)
                status = start_command(assignments + command, stdin=subprocess.DEVNULL).wait()
                assert status in expected_statuses, command


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_page_python_examples_succeed(page, start_command):
    with start_command("python -", stdin=subprocess.PIPE) as process:
        process.communicate("".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
    assert process.returncode == 0
