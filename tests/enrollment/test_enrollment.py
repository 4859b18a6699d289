import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image as PILImage

from landsight import Index, LandmarkError, PictureError
from support.commands import run_command, run_json_command
from support.data import DATA_DIRECTORY, requires_shared_data
from support.indexes import build_numbered_index, draw_jpeg, read_photo_numbers, read_texts, write_files

INITIAL_PHOTOS = {"tower": {0, 1}, "bridge": {2}, "statue": {3}, "_unknown": {4}}


@pytest.fixture
def directory(tmp_path):
    files = {"tower/a.jpg": 0, "tower/old/b.JPG": 1, "bridge/c.png": 2, "statue.jpg": 3, "_unknown/wall.jpg": 4}
    return write_files(tmp_path / "photos", files | {"tower/about.txt": "Tall.", "statue.md": "Marble."})


@pytest.fixture
def index(tmp_path, directory):
    index = build_numbered_index(tmp_path / "index")
    Index(index.path, create=True, profile="classic").teach_folder(directory)
    return index


def test_teach_folder_stores_photos_and_texts(index):
    assert read_photo_numbers(index) == INITIAL_PHOTOS
    assert read_texts(index) == {"tower": "Tall.", "statue": "Marble."}
    rows = run_json_command("list", "--index", index.path)
    assert [(row["label"], row["photos"]) for row in rows] == [("bridge", 1), ("statue", 1), ("tower", 2)]


def test_teach_folder_of_unchanged_directory_writes_nothing(index, directory):
    content_before = index.path.read_bytes()
    assert index.teach_folder(directory, sync=True).known == 5
    assert index.path.read_bytes() == content_before


def test_teach_folder_after_rename_adds_only_new_photos(index, directory):
    run_command("rename", "tower", "Spire", "--index", index.path)
    index.set_text("Spire", "Typed.")
    result = index.teach_folder(write_files(directory, {"tower/new.jpg": 5}))
    assert (result.added, result.landmarks, result.skipped) == (1, ["Spire"], [])
    assert (read_photo_numbers(index)["Spire"], read_texts(index)["Spire"]) == ({0, 1, 5}, "Typed.")
    index.teach_folder(write_files(directory, {"tower/about.txt": "Edited."}))
    assert read_texts(index)["Spire"] == "Edited."


def test_only_sync_removes_and_only_photos_from_its_directory(index, directory):
    index.teach("tower", [draw_jpeg(5)])
    (directory / "tower/a.jpg").unlink()
    shutil.rmtree(directory / "bridge")
    assert index.teach_folder(directory).removed == 0
    removals = []
    index.teach_folder(directory, sync=removals.extend)
    assert sorted((removal.landmark, removal.file_name) for removal in removals) == [
        ("bridge", "c.png"),
        ("tower", "a.jpg"),
    ]
    assert read_photo_numbers(index) == {"tower": {1, 5}, "statue": {3}, "_unknown": {4}}


def test_declined_sync_changes_nothing(index, directory):
    def decline_removals(removals):
        raise KeyboardInterrupt

    (directory / "statue.jpg").unlink()
    with pytest.raises(KeyboardInterrupt):
        index.teach_folder(write_files(directory, {"gate.jpg": 5}), sync=decline_removals)
    assert read_photo_numbers(index) == INITIAL_PHOTOS


def test_sync_applies_moved_photo_in_moved_directory(index, directory):
    (directory / "tower/a.jpg").rename(directory / "bridge/a.jpg")
    assert "taught as 'tower'" in index.teach_folder(directory).skipped[0].reason
    (directory / "statue.jpg").unlink()
    index.teach_folder(directory.rename(directory.with_name("moved")), sync=True)
    assert read_photo_numbers(index) == {"tower": {1}, "bridge": {0, 2}, "_unknown": {4}}


def test_sync_renames_landmark_of_renamed_subdirectory(index, directory):
    index.set_text("bridge", "Typed.")
    index.teach("bridge", [draw_jpeg(5)])
    before = index.landmarks()[0]
    (directory / "bridge").rename(directory / "Arch")
    assert index.teach_folder(directory, sync=True).removed == 0
    after = index.landmarks()[0]
    assert (after.id, after.name, after.text, after.photos) == (before.id, "Arch", "Typed.", 2)


def test_sync_does_not_treat_directory_with_one_common_photo_as_moved(index, directory, tmp_path):
    shutil.rmtree(directory)
    assert index.teach_folder(write_files(tmp_path / "other", {"tower/a.jpg": 0}), sync=True).removed == 0


@pytest.mark.parametrize("unreadable_entry", ["photo", "name", "link"])
def test_sync_retains_photos_whose_files_are_unreadable(index, directory, unreadable_entry):
    if unreadable_entry == "link":
        shutil.rmtree(directory / "bridge")
        (directory / "bridge").symlink_to("unplugged")
    else:
        write_files(directory, {"bridge/c.png" if unreadable_entry == "photo" else "bridge/.landmark-name": b""})
    assert "bridge" in index.teach_folder(directory, sync=True).skipped[0].source
    assert read_photo_numbers(index) == INITIAL_PHOTOS


def test_teach_skips_invalid_names_texts_and_images_and_enrolls_the_rest(index, tmp_path):
    files = {"bell\a/1.jpg": 5, " /1.jpg": 6, os.fsdecode(b"caf\xe9/1.jpg"): 7, "films/1.mp4": b"", "gate/2.jpg": b"?"}
    files |= {os.fsdecode(b"gate/caf\xe9.jpg"): 8, "gate/about.txt": b"\xff\xfe"}
    result = run_command("teach", write_files(tmp_path / "more", files), "--index", index.path, expected_status=1)
    assert result.stderr.count("Skipped") == 6
    assert "\a" not in result.output
    assert read_photo_numbers(index) == INITIAL_PHOTOS | {"gate": {8}}


def test_duplicate_image_is_stored_once(index, directory):
    tagged = draw_jpeg(0)[:2] + b"\xff\xfe\0\x05tag" + draw_jpeg(0)[2:]
    result = index.teach_folder(
        write_files(directory, {"tower/copy.jpg": 0, "tower/a.jpg": tagged, "duplicate/2.jpg": 2}), sync=True
    )
    assert (result.added, len(result.skipped)) == (0, 1)
    assert read_photo_numbers(index) == INITIAL_PHOTOS


@pytest.mark.parametrize("files", [{"notes.txt": ""}, {"a/1.jpg": b"?"}, {"\a/1.jpg": 0}])
def test_failed_first_enrollment_leaves_no_file(tmp_path, files):
    result = run_command(
        "teach",
        write_files(tmp_path / "in", files),
        "--profile",
        "classic",
        "--index",
        tmp_path / "i",
        expected_status=1,
    )
    assert result.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == ["in"]  # noqa: PTH208


def test_failed_first_transaction_leaves_no_file(tmp_path):
    with pytest.raises(LandmarkError, match="negative examples"):
        build_numbered_index(tmp_path / "index", _unknown=[0])
    assert not list(tmp_path.iterdir())


def test_teach_rejects_blank_image(index):
    with pytest.raises(PictureError, match="nothing to recognise"):
        index.teach("night", [np.zeros((480, 640, 3), np.uint8)])


def test_reference_jpeg_is_downscaled_and_has_no_metadata(index):
    image = PILImage.open(io.BytesIO(draw_jpeg(5))).resize((2000, 1500))
    image.getexif()[0x013B] = "Photographer"
    image.save(content := io.BytesIO(), "JPEG", exif=image.getexif())
    index.teach("gate", [content.getvalue()])
    assert PILImage.open(io.BytesIO(index.photo(index.photos()[-1].id))).size == (640, 480)
    assert b"Photographer" not in index.path.read_bytes()


def test_forget_is_atomic_and_erases_deleted_bytes(index):
    assert (
        "Did you mean 'bridge'"
        in run_command("forget", "tower", "brigde", "--index", index.path, expected_status=1).stderr
    )
    assert read_photo_numbers(index) == INITIAL_PHOTOS
    run_command("forget", "tower", "--index", index.path)
    run_command("forget", "--ignored", "--index", index.path)
    assert read_photo_numbers(index) == {"bridge": {2}, "statue": {3}}
    assert b"Tall." not in index.path.read_bytes()


@pytest.mark.parametrize("name", ["bridge", "", "x" * 501, "a\x1b[2J", "_unknown"])
def test_rename_rejects_invalid_name(index, name):
    run_command("rename", "tower", name, "--index", index.path, expected_status=1)
    assert read_photo_numbers(index) == INITIAL_PHOTOS


@pytest.mark.parametrize("command", [["list"], ["forget", "a"], ["rename", "a", "b"], ["export", "out"]])
def test_commands_do_not_create_missing_or_modify_foreign_index(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert "no index" in run_command(*command, "--index", "index", expected_status=1).stderr
    assert not list(tmp_path.iterdir())
    write_files(tmp_path, {"index": 0})
    assert "not a Landsight index" in run_command(*command, "--index", "index", expected_status=1).stderr
    assert (tmp_path / "index").read_bytes() == draw_jpeg(0)


@requires_shared_data
def test_all_exif_orientations_get_the_same_label(index):
    for series in ("Landscape", "Portrait"):
        index.teach(series, [DATA_DIRECTORY / "formats" / f"{series}_1.jpg"])
    for series in ("Landscape", "Portrait"):
        assert {index.recognize(path).label for path in (DATA_DIRECTORY / "formats").glob(f"{series}_?.jpg")} == {
            series
        }
