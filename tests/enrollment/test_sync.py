"""Enrolling a directory again after it has changed."""

import io
import shutil

import pytest
from PIL import Image as PILImage

from landsight import Index, IndexFileError
from support.commands import run_command
from support.indexes import draw_jpeg, read_photo_numbers, read_texts, write_files

pytestmark = pytest.mark.usefixtures("cached_encoding")

INITIAL_PHOTOS = {"tower": {0, 1}, "bridge": {2, 3}, "gate": {4}}


@pytest.fixture
def directory(tmp_path):
    files = {"tower/0.jpg": 0, "tower/2024/1.jpg": 1, "bridge/2.jpg": 2, "bridge/3.jpg": 3, "gate.jpg": 4}
    return write_files(tmp_path / "photos", files | {"tower/about.txt": "Tall."})


@pytest.fixture
def index(tmp_path, directory):
    index = Index(tmp_path / "index", create=True, profile="classic")
    index.teach_folder(directory)
    index.set_text("bridge", "Typed.")
    return index


def swap_names(first, second):
    temporary_path = first.rename(first.with_name("temporary"))
    second.rename(first)
    temporary_path.rename(second)


@pytest.mark.parametrize("answer", [None, "n\n", "\n"])
def test_sync_without_confirmation_changes_nothing(index, directory, answer):
    shutil.rmtree(directory)
    write_files(directory, {"another disk/5.jpg": 5})
    content_before = index.path.read_bytes()
    result = run_command("teach", directory, "--sync", "--index", index.path, input=answer, expected_status=1)
    assert "--yes" in result.stderr and "the text of bridge" in result.stdout
    assert index.path.read_bytes() == content_before


def test_sync_accepts_piped_confirmation(index, directory):
    (directory / "gate.jpg").unlink()
    run_command("teach", directory, "--sync", "--index", index.path, input="y\n")
    assert "gate" not in read_photo_numbers(index)


@pytest.mark.parametrize("path", ["bridge", "tower/2024"])
@pytest.mark.parametrize("replacement", ["empty directory", "broken link", "hidden file only"])
def test_sync_defers_removals_while_a_disk_may_be_unmounted(index, directory, path, replacement):
    shutil.rmtree(directory / path)
    if replacement == "broken link":
        (directory / path).symlink_to("unmounted")
    else:
        (directory / path).mkdir()
    if replacement == "hidden file only":
        (directory / path / ".DS_Store").touch()
    write_files(directory, {"dome.jpg": 5})
    result = run_command("teach", directory, "--sync", "--yes", "--index", index.path, expected_status=1)
    assert f"the removals: {directory / path}" in result.stderr
    assert (read_photo_numbers(index), read_texts(index)["bridge"]) == (INITIAL_PHOTOS | {"dome": {5}}, "Typed.")


def test_sync_defers_removals_only_for_subdirectory_that_had_photos(index, directory):
    (directory / "gate.jpg").unlink()
    assert index.teach_folder(write_files(directory, {"films/1.mp4": b""}), sync=True).removed == 1
    shutil.rmtree(directory / "tower")
    assert index.teach_folder(write_files(directory, {"tower/about.txt": "Tall."}), sync=True).removed == 0


def test_deleted_text_file_removes_its_text_but_not_an_edited_text(index, directory):
    index.teach_folder(write_files(directory, {"gate.txt": "From a file."}))
    index.set_text("gate", "Typed over it.")
    for name in ("gate.txt", "tower/about.txt"):
        (directory / name).unlink()
    removals = []
    index.teach_folder(directory, sync=removals.extend)
    assert [(removal.landmark, removal.is_text) for removal in removals] == [("tower", True)]
    assert read_texts(index) == {"bridge": "Typed.", "gate": "Typed over it."}


def test_edited_text_is_listed_as_removal_if_subdirectory_has_only_unreadable_images(index, directory):
    shutil.rmtree(directory / "bridge")
    removals = []
    index.teach_folder(write_files(directory, {"bridge/damaged.jpg": b"?"}), sync=removals.extend)
    assert [removal.landmark for removal in removals if removal.is_text] == ["bridge"]


def test_sync_keeps_a_text_from_another_directory(index, directory, tmp_path):
    index.teach_folder(write_files(tmp_path / "more", {"tower/5.jpg": 5}), sync=True)
    assert read_texts(index)["tower"] == "Tall."


def test_text_file_that_replaces_edited_text_is_reported_and_undoable(index, directory):
    result = index.teach_folder(write_files(directory, {"bridge/about.txt": "From a file."}))
    assert "typed text of 'bridge'" in result.notes[0]
    index.undo(result.change_id)
    assert read_texts(index)["bridge"] == "Typed."


def test_texts_and_ids_follow_the_photos_when_names_are_swapped(index, directory):
    ids = {landmark.name: landmark.id for landmark in index.landmarks()}
    swap_names(directory / "tower", directory / "bridge")
    write_files(directory, {"tower/5.jpg": 5})
    assert "--sync" in index.teach_folder(directory).skipped[0].reason
    assert (read_photo_numbers(index), read_texts(index)) == (INITIAL_PHOTOS, {"tower": "Tall.", "bridge": "Typed."})
    assert index.teach_folder(directory, sync=True).removed == 0
    assert read_photo_numbers(index) == {"tower": {2, 3, 5}, "bridge": {0, 1}, "gate": {4}}
    assert read_texts(index) == {"tower": "Typed.", "bridge": "Tall."}
    assert index.landmarks()[0].id == ids["tower"]


def test_renamed_subdirectory_can_take_the_name_of_a_deleted_one(index, directory):
    shutil.rmtree(directory / "tower")
    (directory / "bridge").rename(directory / "tower")
    (directory / "tower/3.jpg").unlink()
    index.teach_folder(write_files(directory, {"bridge/5.jpg": 5}), sync=True)
    assert (read_photo_numbers(index), read_texts(index)) == (
        {"tower": {2}, "bridge": {5}, "gate": {4}},
        {"tower": "Typed."},
    )


def test_edited_text_is_transferred_when_all_photos_move_to_another_subdirectory(index, directory):
    (directory / "bridge").rename(directory / "tower/bridge")
    result = index.teach_folder(directory, sync=True)
    assert (result.added, result.removed, result.known, result.landmarks) == (2, 2, 3, ["tower"])
    assert (read_photo_numbers(index)["tower"], read_texts(index)) == ({0, 1, 2, 3}, {"tower": "Tall.\n\nTyped."})


def test_sync_of_moved_and_mostly_deleted_directory_reports_retained_photos(index, directory):
    for name in ("tower", "bridge"):
        shutil.rmtree(directory / name)
    moved = directory.rename(directory.with_name("moved"))
    assert (
        f"Kept 4 of the photos from {directory}"
        in run_command("teach", moved, "--sync", "--yes", "--index", index.path).stdout
    )
    assert read_photo_numbers(index) == INITIAL_PHOTOS


def test_sync_removes_nothing_that_was_not_confirmed(index, directory):
    def edit_text(removals):
        Index(index.path).set_text("gate", "Typed meanwhile.")

    (directory / "gate.jpg").unlink()
    with pytest.raises(IndexFileError, match="sync again"):
        index.teach_folder(directory, sync=edit_text)
    assert read_photo_numbers(index) == INITIAL_PHOTOS


def test_merged_landmarks_stay_merged_when_their_directory_is_synced(index, directory):
    run_command("rename", "bridge", "tower", "--merge", "--index", index.path)
    assert index.teach_folder(write_files(directory, {"bridge/5.jpg": 5}), sync=True).removed == 0
    assert (read_photo_numbers(index), read_texts(index)) == (
        {"tower": {0, 1, 2, 3, 5}, "gate": {4}},
        {"tower": "Tall.\n\nTyped."},
    )


def test_subdirectory_with_placeholder_name_is_not_merged_with_another_landmark(index, tmp_path):
    index.teach_unnamed(draw_jpeg(5))
    directory = write_files(tmp_path / "exported", {"Landmark 1/6.jpg": 6})
    for _ in range(2):
        index.teach_folder(directory, sync=True)
        assert read_photo_numbers(index) == INITIAL_PHOTOS | {"Landmark 1": {5}, "Landmark 2": {6}}


def test_teach_folder_enrolls_avif(index, directory):
    PILImage.open(io.BytesIO(draw_jpeg(5))).save(directory / "dome.avif")
    assert index.teach_folder(directory).landmarks == ["dome"]


def test_text_beside_a_subdirectory_or_in_another_letter_case_is_read(index, directory):
    files = {"St. Paul/5.jpg": 5, "St. Paul.txt": "Domed.", "GATE.jpg.TXT": "Old."}
    assert not index.teach_folder(write_files(directory, files)).skipped
    assert (read_texts(index)["St. Paul"], read_texts(index)["gate"]) == ("Domed.", "Old.")


@pytest.mark.parametrize(
    ("name", "content", "status", "reason"),
    [
        ("tower/5.jxl", b"?", 1, "JXL"),
        ("dome.DNG", b"?", 1, "DNG"),
        ("tower/5.jpg", b"?", 1, "not an image"),
        ("gate.txt", "It’s open.".encode("utf-16-le"), 1, "not UTF-8"),
        ("dome.txt", "Domed.", 0, "no landmark"),
        ("tower/2024/about.txt", "Later.", 0, "no landmark"),
        ("tower/about.rtf", "{\\rtf1}", 0, "plain text"),
    ],
)
def test_unused_file_is_reported_and_sets_the_exit_status(index, directory, name, content, status, reason):
    write_files(directory, {name: content, "bridge/2.CR2": b"the raw file of 2.jpg"})
    (line,) = run_command("teach", directory, "--index", index.path, expected_status=status).stderr.splitlines()
    assert name in line and reason in line
    assert read_texts(index) == {"tower": "Tall.", "bridge": "Typed."}


def test_teach_with_name_reports_unsupported_image_in_directory(index, directory):
    write_files(directory, {"tower/5.jxl": b"?"})
    assert (
        "5.jxl"
        in run_command("teach", "--name", "tower", directory / "tower", "--index", index.path, expected_status=1).stderr
    )
