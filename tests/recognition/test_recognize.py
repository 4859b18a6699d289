import cv2
import numpy as np
import pytest

from calib.compositing import composite_scene
from calib.degradations import DEGRADATIONS
from landsight import Index, PictureError
from landsight.frames.blank import is_blank
from landsight.frames.pictures import read_frame, read_image
from landsight.sources.scenes.rendering import render_image
from support.data import DATA_DIRECTORY, requires_shared_data
from support.indexes import CASTLE, LIGHTHOUSE, SCENE_NAMES, build_index

ENROLLED_NAMES, UNKNOWN_NAMES = SCENE_NAMES[:4], SCENE_NAMES[4:]


def create_blank_frames():
    rng = np.random.default_rng(0)
    shape = (480, 640, 3)
    y, x = np.indices(shape[:2])
    finger = np.exp(-((x - 400) ** 2 + (y - 200) ** 2) / 80_000)[..., None] * (20, 40, 200)
    frames = {
        "black": np.zeros(shape),
        "white": np.full(shape, 255),
        "noise": rng.integers(0, 256, shape),
        "noise at the frame's size": rng.integers(0, 256, (180, 240, 3)),
        "gray noise": rng.integers(0, 256, (*shape[:2], 1)).repeat(3, 2),
        "sensor in the dark": rng.normal(12, 8, shape),
        "finger on the lens": finger + rng.normal(0, 4, shape),
        "one pixel": np.full((1, 1, 3), 99),
    }
    return {name: frame.clip(0, 255).astype(np.uint8) for name, frame in frames.items()}


BLANK_FRAMES = create_blank_frames()


def test_recognize_accepts_new_images_of_enrolled_landmarks(get_shared_index, profile):
    index = get_shared_index(profile)
    labels = [
        (name, index.recognize(render_image(name, seed)).label) for name in ENROLLED_NAMES for seed in (10, 11, 12)
    ]
    assert all(label in (name, None) for name, label in labels)
    assert sum(label == name for name, label in labels) >= 11


def test_recognize_rejects_scenes_that_are_not_enrolled(get_shared_index, profile):
    index = get_shared_index(profile)
    answers = [index.recognize(render_image(name, seed)) for name in [*UNKNOWN_NAMES, None] for seed in range(5)]
    assert [answer.label for answer in answers] == [None] * 15
    assert all(answer.candidates for answer in answers)


def test_index_with_a_single_photo_accepts_only_its_landmark(tmp_path, profile):
    index = build_index(tmp_path / "index", {CASTLE: [render_image(CASTLE, 0)]}, profile)
    labels = [index.recognize(render_image(name, 5)).label for name in SCENE_NAMES]
    assert labels == [None, CASTLE, None, None, None, None]


@pytest.mark.parametrize("frame_name", BLANK_FRAMES)
def test_blank_frame_is_rejected_and_cannot_be_enrolled(get_shared_index, tmp_path, frame_name):
    assert get_shared_index("classic").recognize(BLANK_FRAMES[frame_name], min_confidence=0).label is None
    with pytest.raises(PictureError, match="nothing to recognise"):
        build_index(tmp_path / "index", {"Nothing": [BLANK_FRAMES[frame_name]]})


def test_fine_patterns_and_underexposed_scenes_are_not_blank():
    checkerboard = (np.indices((180, 240)) // 6).sum(0) % 2 * 200
    assert not is_blank(read_frame(checkerboard.astype(np.uint8)))
    assert not is_blank(DEGRADATIONS["dim"](read_frame(render_image(LIGHTHOUSE)), np.random.default_rng(0)))


@pytest.mark.parametrize("degradation_name", DEGRADATIONS)
def test_standard_profile_accepts_degraded_images(get_shared_index, degradation_name):
    rng = np.random.default_rng(1)
    images = [DEGRADATIONS[degradation_name](render_image(name, 20), rng) for name in ENROLLED_NAMES]
    assert [get_shared_index("standard").recognize(image).label for image in images] == ENROLLED_NAMES


@pytest.mark.parametrize("shape", [(1, 900), (900, 3), (30, 2000), (17, 17)])
def test_image_with_an_extreme_shape_is_rejected_but_can_be_enrolled(tmp_path, get_shared_index, profile, shape):
    strip = cv2.resize(render_image(LIGHTHOUSE)[150:200], shape[::-1], interpolation=cv2.INTER_AREA)
    assert get_shared_index(profile).recognize(strip).label is None
    index = build_index(tmp_path / "index", {"Strip": [strip, render_image(LIGHTHOUSE)]}, profile)
    assert index.recognize(render_image(LIGHTHOUSE)).label == "Strip"


def test_answer_does_not_depend_on_the_other_images_in_a_batch(get_shared_index, profile):
    index = get_shared_index(profile)
    images = [render_image(name, 30) for name in [*SCENE_NAMES, None]]
    answers = list(index.recognize_many(images))
    assert answers == list(index.recognize_many(images[::-1]))[::-1]
    assert answers[2] == Index(index.path).recognize(images[2])


def test_min_confidence_changes_the_label_but_not_the_confidence(get_shared_index):
    index, unknown_image = get_shared_index("standard"), render_image(UNKNOWN_NAMES[0])
    default_answer, forced_answer = index.recognize(unknown_image), index.recognize(unknown_image, min_confidence=0)
    assert default_answer.label is None
    assert forced_answer.label == default_answer.candidates[0].label
    assert forced_answer.confidence == default_answer.confidence
    assert index.recognize(render_image(LIGHTHOUSE, 10), min_confidence=1).label is None


def test_float_precision_uses_an_int8_index_without_reencoding(get_shared_index):
    int8_index = get_shared_index("standard")
    revision = int8_index.revision
    index = Index(int8_index.path, precision="float")
    assert [index.recognize(render_image(name, 10)).label for name in SCENE_NAMES] == [*ENROLLED_NAMES, None, None]
    assert index.revision == revision


def test_recognize_rejects_an_image_that_matches_two_landmarks_equally(tmp_path, profile):
    image = render_image(LIGHTHOUSE)
    index = build_index(tmp_path / "index", {"One": [image], "Other": [image ^ 1]}, profile)
    assert index.recognize(render_image(LIGHTHOUSE, 7)).label is None


def recognize_with_fixed_camera(index_path, profile, background, images_by_object, enroll_background):
    """Enroll five objects in front of `background`. Return the labels of those, of a sixth, and of the empty scene."""
    references = {
        str(object_index): [composite_scene(background, image, 0.55, seed) for seed, image in enumerate(images[:3])]
        for object_index, images in enumerate(images_by_object[:5])
    }
    index = build_index(index_path, references, profile)
    if enroll_background:
        index.ignore([composite_scene(background, None, 0, seed) for seed in range(2)])
    foregrounds = [*(images[3] for images in images_by_object), None]
    return [index.recognize(composite_scene(background, foreground, 0.55, 9)).label for foreground in foregrounds]


@pytest.mark.parametrize("enroll_background", [True, False])
def test_fixed_camera_accepts_the_objects_and_rejects_the_background(tmp_path, profile, enroll_background):
    images_by_object = [[render_image(name, seed)[40:-40, 110:-110] for seed in range(4)] for name in SCENE_NAMES]
    background = render_image(None, 3)
    labels = recognize_with_fixed_camera(tmp_path / "index", profile, background, images_by_object, enroll_background)
    assert labels == ["0", "1", "2", "3", "4", None, None]


@requires_shared_data
def test_fixed_camera_accepts_real_objects_from_a_new_viewpoint(tmp_path):
    images_by_object = [
        [read_image(DATA_DIRECTORY / f"ukbench/{start + offset:05}.jpg") for offset in range(4)]
        for start in range(260, 284, 4)
    ]
    background = read_image(DATA_DIRECTORY / "oxford/_unknown/0001.jpg")
    labels = recognize_with_fixed_camera(tmp_path / "index", "standard", background, images_by_object, True)
    # Object 1 is also rotated by 90°, so it may be rejected.
    assert labels in (["0", "1", "2", "3", "4", None, None], ["0", None, "2", "3", "4", None, None])


@requires_shared_data
@pytest.mark.parametrize(("profile", "min_true_accept_rate"), [("standard", 0.8), ("fast", 0.55), ("classic", 0.3)])
def test_recognize_meets_the_accept_rates_on_real_landmarks(tmp_path, profile, min_true_accept_rate):
    paths_by_name = {
        directory.name: sorted(directory.iterdir()) for directory in sorted((DATA_DIRECTORY / "provence").iterdir())
    }
    index = build_index(
        tmp_path / "index", {name: paths_by_name[name][:5] for name in list(paths_by_name)[:6]}, profile
    )
    queries = [path for paths in paths_by_name.values() for path in paths[5:15]]
    labels = [answer.label for answer in index.recognize_many(queries)]
    correct_count = sum(label == path.parent.name for label, path in zip(labels, queries, strict=True))
    assert correct_count >= min_true_accept_rate * 60
    assert len(labels) - labels.count(None) - correct_count <= 2
