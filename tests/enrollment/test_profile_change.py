"""Changing the profile, with `orb` and `fcth` as the self-calibrated ones."""

import shutil

import pytest

from landsight import Index, LandsightError
from support.commands import run_command
from support.indexes import SCENE_NAMES, build_numbered_index, draw_jpeg, read_photo_numbers, write_files

SCENE_COUNT = len(SCENE_NAMES)


def list_scene_files(scene_index):
    return {f"scene {scene_index}/{number}.jpg": scene_index + number * SCENE_COUNT for number in range(4)}


@pytest.fixture
def directory(tmp_path):
    return write_files(tmp_path / "photos", list_scene_files(0) | list_scene_files(1) | list_scene_files(2))


@pytest.fixture
def index(tmp_path, directory):
    run_command("teach", directory, "--profile", "fcth", "--index", tmp_path / "index")
    return Index(tmp_path / "index")


def test_teach_folder_recalibrates_and_teach_does_not(index, directory):
    initial_profile = index.profile.serialize()
    assert index.recognize(draw_jpeg(1)).candidates[0].label == "scene 1"
    Index(index.path, profile="fcth").teach("scene 0", [draw_jpeg(4 * SCENE_COUNT)])
    assert index.profile.serialize() == initial_profile
    shutil.rmtree(directory / "scene 0")
    index.teach_folder(write_files(directory, list_scene_files(3)), sync=True)
    assert index.profile.serialize() != initial_profile
    assert index.recognize(draw_jpeg(3)).candidates[0].label == "scene 3"


def test_profile_change_reencodes_and_calibrates_stored_photos(index, directory):
    shutil.rmtree(directory)
    for name in ("classic", "orb"):
        run_command("teach", "--profile", name, "--index", index.path)
        assert index.profile.name == name
        assert index.recognize(draw_jpeg(2)).candidates[0].label == "scene 2"


def test_self_calibration_with_too_few_photos_changes_nothing(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[0, 1])
    content_before = index.path.read_bytes()
    assert (
        "calibrated on your photos"
        in run_command("teach", "--profile", "fcth", "--index", index.path, expected_status=1).stderr
    )
    assert index.path.read_bytes() == content_before
    with pytest.raises(LandsightError, match="calibrated on your photos"):
        build_numbered_index(tmp_path / "new", profile="fcth", tower=[0, 1])
    assert not (tmp_path / "new").exists()


def test_import_keeps_local_profile_and_new_index_adopts_imported_profile(index, tmp_path):
    kiosk, new = build_numbered_index(tmp_path / "kiosk", gate=[3]), build_numbered_index(tmp_path / "new")
    kiosk.import_from(index.path)
    new.import_from(index.path)
    assert (kiosk.profile.name, new.profile.serialize()) == ("classic", index.profile.serialize())
    assert kiosk.recognize(draw_jpeg(1)).label == "scene 1"
    assert read_photo_numbers(kiosk) == read_photo_numbers(new) | {"gate": {3}}
