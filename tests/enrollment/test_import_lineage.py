"""Imports among several devices, restoring a backup, and repairing a damaged index."""

import itertools
import shutil
from pathlib import Path

import pytest

from landsight import Index
from support.commands import run_command
from support.indexes import build_numbered_index, draw_jpeg, list_photo_order, read_photo_numbers, read_texts

pytestmark = pytest.mark.usefixtures("cached_encoding")

INITIAL_PHOTOS = {"tower": {0, 1}, "bridge": {2}}


@pytest.fixture
def laptop(tmp_path):
    index = build_numbered_index(tmp_path / "laptop", tower=[0, 1], bridge=[2])
    index.set_text("tower", "Tall.")
    return index


def clone_by_import(source, name):
    index = build_numbered_index(source.path.with_name(name))
    index.import_from(source.path)
    return index


def clone_by_copy(source, name):
    return Index(shutil.copy(source.path, source.path.with_name(name)))


def test_placeholder_names_from_two_devices_stay_two_landmarks(tmp_path):
    first, second = (Index(tmp_path / name, create=True, profile="classic") for name in "ab")
    first.teach_unnamed(draw_jpeg(0))
    second.teach_unnamed(draw_jpeg(1))
    assert "'Landmark 2' here" in first.import_from(second.path).notes[0]
    second.teach("Landmark 1", draw_jpeg(2))
    first.import_from(second.path)
    second.import_from(first.path)
    assert read_photo_numbers(first) == {"Landmark 1": {0}, "Landmark 2": {1, 2}}
    assert read_photo_numbers(second) == {"Landmark 1": {1, 2}, "Landmark 2": {0}}


def test_names_that_differ_in_letter_case_become_one_landmark(laptop, tmp_path):
    laptop.import_from(build_numbered_index(tmp_path / "other", Tower=[3]).path)
    assert read_photo_numbers(laptop) == INITIAL_PHOTOS | {"tower": {0, 1, 3}}


@pytest.mark.parametrize("is_new_file", [False, True])
def test_import_preserves_local_name_id_and_text_after_remote_reenrollment(laptop, is_new_file):
    device = clone_by_import(laptop, "device")
    device.edit("tower", new_name="spire", text="Typed.")
    landmarks_before = device.landmarks()
    laptop.path.unlink() if is_new_file else laptop.forget("tower")
    device.import_from(build_numbered_index(laptop.path, tower=[0, 1]).path)
    assert device.landmarks() == landmarks_before


@pytest.mark.parametrize("edit", [{"text": "Typed."}, {"new_name": "arch"}])
@pytest.mark.parametrize("is_moved", [False, True])
def test_landmark_edited_on_the_device_survives_its_deletion_on_the_laptop(laptop, edit, is_moved):
    device = clone_by_import(laptop, "device")
    device.edit("bridge", **edit)
    landmarks_before = device.landmarks()
    laptop.merge_landmarks("bridge", "tower") if is_moved else laptop.forget("bridge")
    assert any("edited here" in note for note in device.import_from(laptop.path).notes)
    assert device.landmarks() == landmarks_before


@pytest.mark.parametrize("clone", [clone_by_import, clone_by_copy])
def test_deletions_on_two_devices_give_the_union_in_any_order(laptop, tmp_path, clone):
    halls = clone(laptop, "hall 1"), clone(laptop, "hall 2")
    halls[0].forget("tower")
    halls[1].forget("bridge")
    for number, paths in enumerate(itertools.permutations(hall.path for hall in halls)):
        merged, imported = (
            build_numbered_index(tmp_path / f"merged {number}"),
            build_numbered_index(tmp_path / f"imported {number}"),
        )
        run_command("merge", *paths, "--index", merged.path)
        for path in paths:
            imported.import_from(path)
        for index in (merged, imported):
            assert (read_photo_numbers(index), read_texts(index)) == (INITIAL_PHOTOS, {"tower": "Tall."})


@pytest.mark.parametrize("clone", [clone_by_import, clone_by_copy])
def test_deletion_on_one_device_does_not_reach_another(laptop, clone):
    first, second = clone(laptop, "hall 1"), clone(laptop, "hall 2")
    first.import_from(second.path)
    laptop.teach("gate", draw_jpeg(3))
    second.import_from(laptop.path)
    second.forget("bridge", "gate")
    second.set_text("tower", "")
    assert "Kept photos of 'bridge'" in first.import_from(second.path).notes[0]
    first.import_from(laptop.path)
    assert (read_photo_numbers(first), read_texts(first)) == (INITIAL_PHOTOS | {"gate": {3}}, {"tower": "Tall."})


def test_deletion_in_a_merged_index_reaches_its_devices(laptop):
    city = clone_by_import(laptop, "city")
    device = clone_by_import(city, "device")
    city.forget("bridge")
    assert device.import_from(city.path).removed == 1


def test_device_restored_from_backup_applies_remote_deletions(laptop):
    replacement = clone_by_import(clone_by_import(laptop, "device"), "replacement")
    replacement.import_from(laptop.path)
    laptop.forget("bridge")
    assert replacement.import_from(laptop.path).removed == 1


def test_format_1_index_merges_as_union_and_applies_remote_deletion(tmp_path):
    released = Index(shutil.copy(Path(__file__).parents[1] / "compatibility/format-1.index", tmp_path))
    device, edited = clone_by_import(released, "device"), clone_by_copy(released, "edited")
    edited.forget("Second")
    assert device.import_from(edited.path, released.path).removed == 0
    assert device.import_from(edited.path).removed == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: index.set_text("tower", ""),
        lambda index: index.forget_photos(1),
        lambda index: (index.forget("tower"), index.teach("tower", [draw_jpeg(1), draw_jpeg(0)])),
        lambda index: (index.forget("tower"), index.teach_unnamed([draw_jpeg(1)])),
    ],
)
def test_restore_recovers_name_text_and_photo_order(laptop, damage):
    backup = clone_by_copy(laptop, "backup")
    damage(laptop)
    run_command("import", backup.path, "--restore", "--index", laptop.path)
    assert (read_photo_numbers(laptop), read_texts(laptop)) == (INITIAL_PHOTOS, {"tower": "Tall."})
    assert [number for number in list_photo_order(laptop) if number != 2] == [0, 1]


def test_restore_keeps_and_reports_a_newer_name_and_text(laptop):
    backup = clone_by_copy(laptop, "backup")
    laptop.edit("tower", new_name="spire", text="Newer.")
    assert len(laptop.import_from(backup.path, restore=True).notes) == 2
    assert read_texts(laptop) == {"spire": "Newer."}


@pytest.mark.parametrize("restore_from_backup", [False, True])
def test_import_reports_why_restored_photo_is_retained(laptop, restore_from_backup):
    device = clone_by_import(laptop, "device")
    source = clone_by_copy(device, "backup") if restore_from_backup else laptop
    device.forget("bridge")
    device.import_from(source.path, restore=True)
    laptop.forget("bridge")
    assert "restored here" in device.import_from(laptop.path).notes[0]
    assert read_photo_numbers(device) == INITIAL_PHOTOS


@pytest.mark.parametrize("command", ["import", "merge"])
def test_error_names_missing_source_file(laptop, tmp_path, command):
    message = run_command(command, tmp_path / "nosuch", "--index", laptop.path, expected_status=1).stderr
    assert "nosuch to import" in message and "--index" not in message


@pytest.mark.parametrize(
    ("damage", "keeps_newer_photo"),
    [
        (lambda content: content.replace(b"JFIF", b"JFIG", 1), True),
        (lambda content: content.replace(b"Tall.", b"Tell."), True),
        (lambda content: content[:5000], False),
    ],
)
def test_import_repairs_a_damaged_index_and_keeps_the_damaged_file(laptop, tmp_path, damage, keeps_newer_photo):
    backup = clone_by_copy(laptop, "backup")
    laptop.teach("gate", draw_jpeg(3))
    laptop.path.write_bytes(damaged_content := damage(laptop.path.read_bytes()))
    assert "laptop.damaged-1" in run_command("import", backup.path, "--index", laptop.path).stdout
    assert read_photo_numbers(laptop) == INITIAL_PHOTOS | ({"gate": {3}} if keeps_newer_photo else {})
    assert (read_texts(laptop), laptop.profile.name) == ({"tower": "Tall."}, "classic")
    assert (tmp_path / "laptop.damaged-1").read_bytes() == damaged_content
    assert tmp_path / "laptop.damaged-1" in laptop.erase()


def test_import_replaces_neither_a_foreign_file_nor_with_a_damaged_backup(laptop, tmp_path):
    (foreign_path := tmp_path / "photo.jpg").write_bytes(draw_jpeg(0))
    run_command("import", laptop.path, "--restore", "--index", foreign_path, expected_status=1)
    assert foreign_path.read_bytes() == draw_jpeg(0)
    laptop.path.write_bytes(content := laptop.path.read_bytes().replace(b"JFIF", b"JFIG", 1))
    run_command("import", clone_by_copy(laptop, "backup").path, "--index", laptop.path, expected_status=1)
    assert laptop.path.read_bytes() == content
    assert {path.name for path in tmp_path.iterdir()} == {"photo.jpg", "laptop", "backup"}


def test_backup_removes_the_stale_journal_of_the_file_that_it_replaces(laptop, tmp_path):
    (journal_path := tmp_path / "backup-journal").write_bytes(b"of the replaced file")
    laptop.backup(tmp_path / "backup")
    assert not journal_path.exists()
