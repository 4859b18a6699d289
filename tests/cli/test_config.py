from pathlib import Path

import pytest

from landsight.frames.pictures import encode_jpeg
from landsight.sources.scenes.rendering import render_image
from support.commands import run_command
from support.indexes import CASTLE

pytestmark = pytest.mark.usefixtures("short_retry_intervals", "socket_directory")


@pytest.mark.parametrize(
    "command_line",
    [
        "list",
        "recognize castle.jpg",
        "search castle.jpg",
        "run --source castle.jpg",
        "shutter",
        "teach --camera --name Extra",
        "link --web 8080",
    ],
)
def test_command_reads_settings_file_once(index, tmp_path, monkeypatch, command_line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "castle.jpg").write_bytes(encode_jpeg(render_image(CASTLE)))
    (settings_path := tmp_path / "landsight.toml").write_text(f"index = '{index.path}'\nsource = 'simulated'")
    opened_paths, open_path = [], Path.open

    def record_open(path, *arguments, **options):
        opened_paths.append(path)
        return open_path(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", record_open)
    run_command(*command_line.split(), "--settings", settings_path)
    assert opened_paths.count(settings_path) == 1


def test_export_ignores_invalid_settings_unless_it_needs_index_setting(index, tmp_path, monkeypatch):
    (settings_path := tmp_path / "landsight.toml").write_text("rotaton = 90")
    arguments = ["export", "--settings", settings_path]
    assert "Did you mean 'rotation'" in run_command(*arguments, tmp_path / "a", expected_status=1).stderr
    run_command(*arguments, tmp_path / "b", "--index", index.path)
    monkeypatch.setenv("LANDSIGHT_INDEX", str(index.path))
    run_command(*arguments, tmp_path / "c")
