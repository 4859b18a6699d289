"""Argument types and validation in the Python API."""

import io

import numpy as np
import pytest
from PIL import Image as PILImage

from landsight import Index, LandmarkError, LandsightError, PictureError
from landsight.frames.pictures import read_image
from support.indexes import build_numbered_index, draw_jpeg, read_photo_numbers, write_files


@pytest.fixture
def index(tmp_path):
    return build_numbered_index(tmp_path / "index", Tower=[0])


@pytest.mark.parametrize(
    "convert",
    [
        lambda path: path,
        str,
        lambda path: path.read_bytes(),
        read_image,
        lambda path: read_image(path)[..., 0],
        lambda path: PILImage.open(io.BytesIO(path.read_bytes())),
    ],
    ids=["Path", "str", "bytes", "array", "gray array", "PIL"],
)
def test_single_image_is_not_iterated(index, tmp_path, convert):
    write_files(tmp_path, {"1.jpg": 1, "2.jpg": 2})
    assert index.teach("gate", convert(tmp_path / "1.jpg")).added == 1
    assert index.ignore(convert(tmp_path / "2.jpg")).added == 1
    assert [answer.label for answer in index.recognize_many(convert(tmp_path / "1.jpg"))] == ["gate"]


def test_stacked_frames_are_several_photos(index):
    assert index.teach("gate", np.stack([read_image(draw_jpeg(number)) for number in (1, 2)])).added == 2


@pytest.mark.parametrize(
    ("call", "error_type"),
    [
        (lambda index: index.recognize(None), PictureError),
        (lambda index: index.recognize_many(None), PictureError),
        (lambda index: index.teach("gate", None), PictureError),
        (lambda index: index.teach("gate", [None]), PictureError),
        (lambda index: index.teach(None, draw_jpeg(1)), LandmarkError),
        (lambda index: index.forget(["Tower"]), LandmarkError),
        (lambda index: index.set_text("Tower", None), LandmarkError),
        (lambda index: index.rename("Tower", None), LandmarkError),
        (lambda index: index.merge_landmarks("Tower", "Tower"), LandmarkError),
    ],
)
def test_wrong_argument_raises_a_landsight_error_and_changes_nothing(index, call, error_type):
    with pytest.raises(error_type):
        call(index)
    assert index.revision == 1


@pytest.mark.parametrize("value", [80, -0.1, float("nan"), "0.8"])
def test_min_confidence_outside_0_to_1_is_refused(index, value):
    for recognize in (index.recognize, index.recognize_many):
        with pytest.raises(LandsightError, match="min_confidence"):
            recognize(draw_jpeg(0), value)


def test_name_in_another_letter_case_selects_existing_landmark(index, tmp_path):
    assert index.teach("tower", draw_jpeg(1)).notes == ["Added 'tower' to 'Tower'."]
    index.teach_folder(write_files(tmp_path / "photos", {"TOWER/2.jpg": 2}))
    assert read_photo_numbers(index) == {"Tower": {0, 1, 2}}


def test_teach_by_landmark_resolves_rename_and_merge_but_rejects_deletion(index):
    (landmark,) = index.landmarks()
    index.rename("Tower", "spire")
    assert index.teach(landmark, draw_jpeg(1)).id == landmark.id
    index.teach("gate", draw_jpeg(2))
    index.merge_landmarks("spire", "gate")
    index.teach(landmark, draw_jpeg(3))
    assert read_photo_numbers(index) == {"gate": {0, 1, 2, 3}}
    index.forget("gate")
    with pytest.raises(LandmarkError, match="deleted"):
        index.teach(landmark, draw_jpeg(4))


@pytest.mark.parametrize("operation", ["teach", "teach_folder", "import_from"])
def test_enrollment_keeps_concurrently_changed_profile(tmp_path, operation):
    def change_profile(items, total, title):
        Index(path, profile="classic").refresh()
        return items

    path = build_numbered_index(tmp_path / "index", "fast", tower=[0]).path
    arguments = {
        "teach": ["gate", draw_jpeg(1)],
        "teach_folder": [write_files(tmp_path / "photos", {"gate.jpg": 1})],
        "import_from": [build_numbered_index(tmp_path / "other", "fast", gate=[1]).path],
    }
    getattr(index := Index(path, progress=change_profile), operation)(*arguments[operation])
    assert (index.profile.name, index.recognize(draw_jpeg(1)).label) == ("classic", "gate")
