from pathlib import Path

import pytest

from landsight import Index
from support.commands import run_command
from support.indexes import build_numbered_index, draw_jpeg, write_files

UNUSUAL_NAMES = [
    "../up",
    "/etc",
    "..",
    "a\\b",
    "CON",
    "Tor",
    "tor",
    "Café 🗼",
    "برج",
    "é" * 300,
    ".hidden",
    "__MACOSX",
    "x.jpg",
]


def summarize_index(index):
    return [(landmark.name, landmark.text, landmark.photos) for landmark in index.landmarks()], len(index.photos())


def test_export_stays_in_output_directory_and_round_trips_unusual_names(tmp_path):
    index = build_numbered_index(tmp_path / "index", **{name: [number] for number, name in enumerate(UNUSUAL_NAMES)})
    index.set_text("Tor", "Zwei\nZeilen ß")
    index.ignore([draw_jpeg(20)])
    run_command("export", tmp_path / "out", "--index", index.path)
    assert {path.name for path in tmp_path.iterdir()} == {"index", "out"}
    reenrolled = Index(tmp_path / "reenrolled", create=True, profile="classic")
    reenrolled.teach_folder(tmp_path / "out")
    assert summarize_index(reenrolled) == summarize_index(index)
    assert index.teach_folder(tmp_path / "out").known == len(UNUSUAL_NAMES) + 1


def test_export_writes_all_photos_with_equal_file_names(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[3])
    index.teach_folder(write_files(tmp_path / "in", {"tower/a/1.jpg": 0, "tower/b/1.jpg": 1, "tower/1.png": 2}))
    index.export(tmp_path / "out")
    assert len(list((tmp_path / "out/tower").iterdir())) == 4


def test_export_rejects_nonempty_output_directory(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[0])
    assert "not empty" in run_command("export", tmp_path, "--index", index.path, expected_status=1).stderr


@pytest.mark.parametrize("directory_exists", [False, True])
def test_interrupted_export_leaves_no_files_and_can_be_repeated(tmp_path, monkeypatch, directory_exists):
    def raise_interrupt(path, content):
        raise KeyboardInterrupt

    index = build_numbered_index(tmp_path / "index", tower=[0, 1])
    if directory_exists:
        (tmp_path / "out").mkdir()
    initial_paths = set(tmp_path.rglob("*"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", raise_interrupt)
        index.export(tmp_path / "out")
    assert set(tmp_path.rglob("*")) == initial_paths
    write_files(tmp_path, {f"{'out/.export' if directory_exists else '.out'}.partial/killed/1.jpg": b""})
    assert index.export(tmp_path / "out").photos == 2
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["tower"]
