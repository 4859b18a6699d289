"""The set-up scripts and the README's install commands, with the real uv and PyPI. `.ci/package` runs it."""

import os
import shlex
import subprocess
import sys

import pytest

from user_machine import ROOT, UserMachine

UNSUPPORTED_PYTHON = os.environ["UNSUPPORTED_PYTHON"]


@pytest.fixture
def machine(tmp_path):
    return UserMachine(tmp_path)


def assert_environment_works(machine):
    assert machine.run(".venv/bin/python --version").stdout.startswith("Python 3.14.")
    machine.run(".venv/bin/python -c 'import landsight, onnxruntime, pip'")


def get_error_line(result):
    [line] = [line for line in result.stderr.splitlines() if not line.startswith("Installing Landsight")]
    return line


def test_demo_installs_uv_then_runs_offline_and_leaves_checkout_clean(machine):
    assert "Tulip Mill" in machine.run("scripts/demo").stdout
    assert_environment_works(machine)
    assert machine.run("scripts/setup", offline=True).stderr == ""
    assert machine.run("git status --porcelain").stdout == ""


def test_setup_works_if_python_has_no_pip(machine, tmp_path):
    subprocess.run([UNSUPPORTED_PYTHON, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    machine.add_script("python3", f'exec {tmp_path}/bare/bin/python "$@"')
    machine.run("scripts/setup")
    assert_environment_works(machine)


def test_setup_works_if_pyenv_shims_fail_in_checkout(machine):
    for name in ("python3", "uv"):
        machine.add_script(name, f'[ -e .python-version ] && exit 127\nexec {UNSUPPORTED_PYTHON} "$@"')
    machine.run("scripts/setup")
    assert_environment_works(machine)


@pytest.mark.parametrize(
    "preparation",
    [
        "python3 -m venv --without-pip .venv; cp pyproject.toml .venv/installed-all",
        "mkdir -p .venv/bin",
        "scripts/setup; rm .venv/bin/python",
    ],
    ids=["another Python", "incomplete", "interpreter removed"],
)
def test_setup_replaces_stale_environment(machine, preparation):
    machine.add_uv()
    machine.run(preparation)
    machine.run("scripts/setup")
    assert_environment_works(machine)


def test_setup_without_uv_or_network_prints_one_line(machine):
    assert "install uv" in get_error_line(machine.run("scripts/demo", expected_status=1, offline=True))


def test_setup_without_supported_python_prints_one_line_and_keeps_environment(machine):
    machine.add_uv()
    (machine.bin_directory / "python3.14").unlink()
    machine.run("python3 -m venv --without-pip .venv")
    assert "Install Python 3.14" in get_error_line(machine.run("scripts/test", expected_status=1, offline=True))
    machine.run(".venv/bin/python --version")


def test_setup_resumes_after_network_failure(machine):
    machine.add_uv()
    assert "Check the network" in get_error_line(
        machine.run("UV_HTTP_RETRIES=0 scripts/setup", expected_status=1, offline=True)
    )
    machine.run("scripts/setup")
    assert_environment_works(machine)


def test_pip_under_unsupported_python_names_required_version(machine):
    result = machine.run("python3 -m venv env; env/bin/pip install '.[all]'", expected_status=1)
    assert "requires a different Python" in result.stderr
    assert "Collecting onnxruntime" not in result.stdout


def test_wheel_without_extras_runs_demo_and_recognizes_outside_checkout(machine, tmp_path):
    machine.install_as_in_readme(".whl")
    assert "Tulip Mill" in machine.run("landsight demo", directory=tmp_path).stdout
    subprocess.run([sys.executable, ROOT / ".ci/draw_photos.py", tmp_path / "photos"], check=True)
    result = machine.run("landsight teach photos/teach; landsight recognize photos/queries", directory=tmp_path)
    assert "Tulip Mill.jpg: Tulip Mill" in result.stdout


def test_advice_for_missing_extra_installs_it(machine):
    machine.install_as_in_readme(".whl")
    python = shlex.quote(str(machine.tool_directory / "bin/python"))
    import_command = f"""{python} -c 'from landsight.errors import import_extra; import_extra("segno", "web")'"""
    machine.run(machine.run(import_command, expected_status=1).stderr.rpartition("run: ")[2])
    machine.run(import_command)


@pytest.mark.parametrize(
    ("keyword", "environment_path"), [("3.14 '.[all]'", "tools/landsight"), ("pip", "my checkout/env")]
)
def test_install_from_checkout_includes_extras(machine, tmp_path, keyword, environment_path):
    machine.install_as_in_readme(keyword)
    machine.run(
        f"'{environment_path}/bin/python' -c 'import landsight.outputs.web.server, gpiozero'", directory=tmp_path
    )
