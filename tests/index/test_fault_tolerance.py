import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from landsight import Index, IndexFileError
from landsight.index import database
from landsight.index.export import export_index
from landsight.index.writer import open_writer
from support.commands import run_command
from support.indexes import build_numbered_index, draw_jpeg, invalidate_descriptors, read_photo_numbers, read_texts

PAGE_SIZE = 4096
SUBPROCESS_ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="requires fork and Linux's resource limits")


def run_fault_injection(function_name, fault_count):
    """Return the outcome counts. The program asserts after every trial that the index is in the old or new state."""
    with tempfile.TemporaryDirectory() as directory:  # Unlike tmp_path, this can be made accessible to another user.
        Path(directory).chmod(0o755)
        command = [sys.executable, "-m", "index.fault_injection", function_name, str(fault_count)]
        result = subprocess.run(
            command, cwd=directory, env=SUBPROCESS_ENVIRONMENT, capture_output=True, text=True, timeout=900
        )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@requires_linux
def test_write_is_atomic_when_process_is_killed():
    counts = run_fault_injection("schedule_kill", 26)
    assert counts["killed"] == 208
    assert counts["hot journals"] >= 30


@requires_linux
def test_write_leaves_index_unchanged_when_disk_is_full():
    assert run_fault_injection("simulate_full_disk", 3)["rejected"] == 24


@requires_linux
def test_read_only_index_is_readable_and_rejects_writes():
    assert run_fault_injection("make_read_only", 2) == {"rejected": 16, "hot journals": 0}


def test_index_stays_consistent_with_two_concurrent_writers_and_a_reader(tmp_path):
    program = """
import sys
from landsight import Index
from support.indexes import draw_jpeg
index, first_number = Index(sys.argv[1], create=True, profile="classic"), int(sys.argv[2])
for number in range(first_number, first_number + 6):
    index.teach("new", [draw_jpeg(number)])
    index.teach(f"temporary {number}", [draw_jpeg(number + 12)])
    index.rename(f"temporary {number}", f"renamed {number}")
    index.forget(f"renamed {number}")
"""
    index = Index(tmp_path / "index", create=True)
    writers = [
        subprocess.Popen([sys.executable, "-c", program, index.path, first_number], env=SUBPROCESS_ENVIRONMENT)
        for first_number in ("0", "6")
    ]
    try:
        while any(writer.poll() is None for writer in writers):
            has_landmarks = bool(index.landmarks())
            assert index.recognize(draw_jpeg(0)).candidates or not has_landmarks
    finally:
        assert [writer.wait(300) for writer in writers] == [0, 0]
    assert read_photo_numbers(index) == {"new": set(range(12))}


def test_write_reports_lock_after_timeout(tmp_path, monkeypatch):
    index = build_numbered_index(tmp_path / "index", tower=[0])
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0)
    with open_writer(index.path), pytest.raises(IndexFileError, match="locked"):
        index.forget("tower")


def test_recognize_reencodes_stale_descriptors(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[0], bridge=[1])
    expected_answer = index.recognize(draw_jpeg(1))
    invalidate_descriptors(index.path)
    assert index.recognize(draw_jpeg(1)) == expected_answer


def test_import_reencodes_stale_descriptors_without_modifying_source(tmp_path):
    remote = build_numbered_index(tmp_path / "remote", tower=[0], bridge=[1])
    invalidate_descriptors(remote.path)
    remote_content = remote.path.read_bytes()
    local = build_numbered_index(tmp_path / "local", gate=[2])
    local.import_from(remote.path)
    assert local.recognize(draw_jpeg(1)).candidates[0].label == "bridge"
    assert remote.path.read_bytes() == remote_content


def read_exported_photos(directory):
    return {(path.parent.name, path.read_bytes()) for path in directory.glob("*/*.jpg")}


def test_flipped_bit_is_reported_or_has_no_effect(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[0, 1], bridge=[2], gate=[3])
    index.set_text("tower", "Tall.")
    content, rng = index.path.read_bytes(), random.Random(2)
    expected_results = index.landmarks(), index.recognize(draw_jpeg(2))
    index.export(tmp_path / "intact")
    all_photos = read_exported_photos(tmp_path / "intact")
    # The first pages have their B-tree header at the start, and the small records at the end.
    offsets = [
        page_index * PAGE_SIZE + rng.choice([rng.randrange(14), PAGE_SIZE - 1 - rng.randrange(300)])
        for page_index in range(16)
    ]
    offsets += [content.index(word) for word in (b"bridge", b"Tall.", b"classic")]
    offsets += rng.sample(range(len(content)), 40)
    reported_count = 0
    for trial_index, offset in enumerate(offsets):
        corrupt_content = bytearray(content)
        corrupt_content[offset] ^= 1 << rng.randrange(8)
        (path := tmp_path / f"{trial_index}.landsight").write_bytes(corrupt_content)
        try:
            result = export_index(path, output_directory := tmp_path / str(trial_index))
        except IndexFileError:
            assert offset < 2 * PAGE_SIZE, "export may fail only if the schema or a table's only page is corrupt"
        else:
            exported_photos = read_exported_photos(output_directory)
            assert all(name.startswith("name lost") for name, _ in exported_photos - all_photos), offset
            assert result.damaged or exported_photos == all_photos, offset
        try:
            assert (Index(path).landmarks(), Index(path).recognize(draw_jpeg(2))) == expected_results, offset
            Index(path).rename("gate", "door")
            assert read_photo_numbers(Index(path)) == {"tower": {0, 1}, "bridge": {2}, "door": {3}}, offset
            assert read_texts(Index(path)) == {"tower": "Tall."}, offset
        except IndexFileError:
            reported_count += 1
    assert reported_count >= 10


def test_export_salvages_photos_from_truncated_index(tmp_path):
    index = build_numbered_index(tmp_path / "index", **{f"place {number}": [number] for number in range(10)})
    index.export(tmp_path / "intact")
    content = index.path.read_bytes()
    index.path.write_bytes(content[: len(content) * 3 // 4 + 100])
    for command in (["list"], ["recognize", tmp_path / "intact"], ["forget", "place 0"], ["export", tmp_path / "out"]):
        assert "damaged" in run_command(*command, "--index", index.path, expected_status=1).stderr
    exported_photos = read_exported_photos(tmp_path / "out")
    assert len(exported_photos) >= 5
    assert exported_photos < read_exported_photos(tmp_path / "intact")
