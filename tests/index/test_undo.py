import shutil
import signal
import stat
import subprocess
import sys

import pytest

from landsight import Index, IndexFileError, LandmarkError
from landsight.index import history
from support.commands import run_command, run_json_command
from support.indexes import (
    build_numbered_index,
    draw_jpeg,
    list_photo_order,
    read_photo_numbers,
    read_texts,
    write_files,
)

pytestmark = pytest.mark.usefixtures("cached_encoding")


@pytest.fixture
def index(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[0, 1], bridge=[2])
    index.ignore(draw_jpeg(3))
    index.set_text("tower", "Tall.")
    index.set_text("bridge", "Long.")
    return index


def get_state(index):
    return read_photo_numbers(index), index.landmarks(), [(photo.id, photo.provenance) for photo in index.photos()]


def import_remote_index(index):
    remote = build_numbered_index(index.path.with_name("remote"), tower=[4], gate=[5])
    remote.set_text("gate", "Old.")
    index.import_from(remote.path)


@pytest.mark.parametrize(
    "apply_change",
    [
        lambda index: index.forget("tower", "bridge"),
        lambda index: index.forget_photos(1),
        lambda index: index.forget_photos(3, 4),
        lambda index: index.set_text("tower", ""),
        lambda index: index.edit("tower", new_name="spire", text="Taller."),
        lambda index: index.merge_landmarks("tower", "bridge"),
        import_remote_index,
    ],
)
def test_undo_and_redo_restore_ids_texts_and_photo_order(index, apply_change):
    old_state = get_state(index)
    apply_change(index)
    new_state = get_state(index)
    assert new_state != old_state
    for _ in range(2):
        index.undo()
        assert get_state(index) == old_state
        index.redo()
        assert get_state(index) == new_state


def test_undo_command_reverts_changes_newest_first_and_then_fails(index):
    old_state = get_state(index)
    run_command("forget", "bridge", "--index", index.path)
    run_command("rename", "tower", "bridge", "--index", index.path)
    changes = run_json_command("undo", "--list", "--index", index.path)
    assert [change["description"] for change in changes] == ["Renamed 'tower' to 'bridge'", "Deleted 'bridge'"]
    run_command("undo", "--index", index.path)
    assert "Restored 1 photo" in run_command("undo", "--index", index.path).stdout
    assert get_state(index) == old_state
    assert "nothing to undo" in run_command("undo", "--index", index.path, expected_status=1).stderr
    assert index.recognize(draw_jpeg(2)).candidates[0].label == "bridge"


def test_undo_preserves_later_photos_and_text_edits(index):
    import_remote_index(index)
    index.teach("tower", draw_jpeg(6))
    import_id = index.list_changes()[0].id
    index.set_text("gate", "Typed.")
    assert "Kept 'gate'" in index.undo(import_id).notes[0]
    assert read_photo_numbers(index) == {"tower": {0, 1, 6}, "bridge": {2}, "gate": {5}, "_unknown": {3}}
    assert read_texts(index)["gate"] == "Typed."


@pytest.mark.parametrize(
    ("name", "number", "expected"),
    [("bridge", 7, {"bridge": {2, 7}}), ("arch", 2, {"arch": {2}})],
)
def test_undo_joins_both_texts_when_landmark_was_enrolled_again(index, name, number, expected):
    index.forget("bridge")
    index.teach(name, draw_jpeg(number))
    index.set_text(name, "New.")
    index.undo()
    assert read_photo_numbers(index) == {"tower": {0, 1}, "_unknown": {3}} | expected
    assert read_texts(index)[name] == "New.\n\nLong."


def test_undo_does_not_merge_landmarks_with_equal_placeholder_names(index):
    index.teach_unnamed(draw_jpeg(6))
    index.forget("Landmark 1")
    index.teach_unnamed(draw_jpeg(7))
    index.undo()
    assert (read_photo_numbers(index)["Landmark 1"], read_photo_numbers(index)["Landmark 2"]) == ({7}, {6})


def test_undo_by_id_recreates_the_landmark_of_a_photo(index):
    change = index.forget_photos(1)
    index.forget("tower")
    index.undo(change.id)
    assert (read_photo_numbers(index)["tower"], read_texts(index)["tower"]) == ({0}, "Tall.")
    index.undo()
    assert list_photo_order(index) == [0, 1, 2, 3]
    with pytest.raises(LandmarkError, match="no change"):
        index.undo(change.id)


def test_undo_reencodes_photos_after_a_profile_change(index):
    index.forget("bridge")
    Index(index.path, profile="fast").refresh()
    index.undo()
    assert index.recognize(draw_jpeg(2)).candidates[0].label == "bridge"


def test_undone_import_can_be_repeated(index):
    import_remote_index(index)
    new_state = read_photo_numbers(index), read_texts(index)
    index.undo()
    assert index.import_from(index.path.with_name("remote")).added == 2
    assert (read_photo_numbers(index), read_texts(index)) == new_state


def test_undone_deletion_propagates_to_index_that_imported_the_deletion(index, tmp_path):
    replica = build_numbered_index(tmp_path / "replica")
    for apply_change in (lambda: None, lambda: index.forget("tower"), index.undo):
        apply_change()
        replica.import_from(index.path)
        assert (read_photo_numbers(replica), read_texts(replica)) == (read_photo_numbers(index), read_texts(index))


@pytest.mark.skipif(sys.platform != "linux", reason="requires SIGKILL")
def test_undo_after_a_killed_import_reverts_the_import_before_it(index, tmp_path):
    old_state = get_state(index)
    import_remote_index(index)
    program = """
import os, signal, sys
from landsight import Index
from landsight.index.writer import IndexWriter
def kill_process(writer):
    writer._connection.execute("PRAGMA cache_size = 1")
    writer._connection.execute("UPDATE copies SET jpeg = jpeg || 'x'")
    os.kill(os.getpid(), signal.SIGKILL)
IndexWriter.finalize_revision = kill_process
Index(sys.argv[1]).import_from(sys.argv[2])
"""
    command = [sys.executable, "-c", program, index.path, build_numbered_index(tmp_path / "third", dome=[8]).path]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert (tmp_path / "index-journal").exists()
    assert "Imported remote" in run_command("undo", "--index", index.path).stdout
    assert get_state(index) == old_state
    assert not list(tmp_path.glob(".*"))


def test_forget_reports_retained_copies_and_erase_deletes_them(index, tmp_path):
    jpeg_fragment = index.photo(3)[1000:1200]
    index.path.chmod(0o600)
    for name in ("index.previous", ".index.previous.partial"):
        shutil.copy(index.path, tmp_path / name)
    message = run_command("forget", "bridge", "--index", index.path).stderr
    assert all(word in message for word in ("index.undo", "index.previous", "landsight erase"))
    assert {path.name for path in tmp_path.iterdir()} == {"index", "index.undo", "index.previous"}
    assert stat.S_IMODE((tmp_path / "index.undo").stat().st_mode) == 0o600
    assert b"Long." not in index.path.read_bytes() and jpeg_fragment not in index.path.read_bytes()
    run_command("erase", "--index", index.path, expected_status=1)
    assert index.list_changes()
    run_command("erase", "--index", index.path, input="y\n")
    assert [path.name for path in tmp_path.iterdir()] == ["index"]
    assert read_photo_numbers(index) == {"tower": {0, 1}, "_unknown": {3}}
    run_command("undo", "--index", index.path, expected_status=1)


def test_full_history_evicts_the_oldest_change_with_its_photos(index, monkeypatch):
    monkeypatch.setattr(history, "MAX_CHANGE_COUNT", 2)
    index.forget("bridge")
    for text in ("Second.", "Third."):
        index.set_text("tower", text)
    assert len(index.list_changes()) == 2
    assert b"Long." not in history.get_history_path(index.path).read_bytes()


@pytest.mark.parametrize("corrupt_content", [lambda content: content[:5000], lambda content: b"x" * 5000])
def test_damaged_history_rejects_a_deletion_until_it_is_erased(index, corrupt_content):
    index.forget("bridge")
    path = history.get_history_path(index.path)
    path.write_bytes(corrupt_content(path.read_bytes()))
    with pytest.raises(IndexFileError, match="landsight erase"):
        index.forget("tower")
    assert "tower" in read_photo_numbers(index)
    index.erase()
    index.forget("tower")


def test_undo_of_a_sync_restores_renames_moves_and_texts(tmp_path):
    files = {"a/0.jpg": 0, "a/1.jpg": 1, "a/about.txt": "A.", "b/2.jpg": 2, "c/3.jpg": 3, "d/4.jpg": 4}
    directory = write_files(tmp_path / "photos", files)
    index = Index(tmp_path / "index", create=True, profile="classic")
    index.teach_folder(directory)
    index.set_text("d", "Typed.")
    old_state = get_state(index)
    shutil.rmtree(directory)
    write_files(directory, {"a/0.jpg": 0, "c/2.jpg": 2, "b/3.jpg": 3, "e/1.jpg": 1, "e/5.jpg": 5})
    assert "landsight undo" in run_command("teach", directory, "--sync", "--yes", "--index", index.path).stderr
    assert read_photo_numbers(index) == {"a": {0}, "b": {3}, "c": {2}, "e": {1, 5}}
    index.undo()
    assert get_state(index) == old_state
