import cv2
import numpy as np
import pytest

from landsight.recognition.profile_specs import BUILT_IN_PROFILES
from landsight.sources.scenes.rendering import render_image
from support.commands import run_command, run_json_command
from support.indexes import CASTLE, LIGHTHOUSE, SCENE_NAMES
from support.model_files import write_onnx


def write_scene(path, name, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), render_image(name, seed))
    return path


def write_landmark_directories(directory, names, image_count):
    for name in names:
        for seed in range(image_count):
            write_scene(directory / name / f"{seed}.jpg", name, seed)
    return directory


def test_recognize_preserves_order_and_continues_after_unreadable_file(get_shared_index, tmp_path):
    enrolled_path = write_scene(tmp_path / "a.jpg", LIGHTHOUSE, 10)
    (invalid_path := tmp_path / "b.jpg").write_text("not an image")
    unknown_path = write_scene(tmp_path / "c.jpg", None, 10)
    arguments = ["recognize", "--index", get_shared_index("standard").path]
    accepted, error, rejected = run_json_command(
        *arguments, enrolled_path, invalid_path, unknown_path, expected_status=1
    )
    assert (accepted["source"], accepted["label"]) == (str(enrolled_path), LIGHTHOUSE)
    assert accepted["candidates"][0] == {"label": LIGHTHOUSE, "score": accepted["confidence"]}
    assert set(error) == {"source", "error"}
    assert rejected["label"] is None
    scores = [candidate["score"] for candidate in rejected["candidates"]]
    assert scores == sorted(scores, reverse=True)
    lines = run_command(*arguments, enrolled_path, unknown_path).stdout.splitlines()
    assert lines[0].startswith(f"{enrolled_path}: {LIGHTHOUSE} (")
    assert lines[1].startswith(f"{unknown_path}: unknown")


def test_recognize_explain_draws_matching_keypoints_to_new_files(get_shared_index, tmp_path):
    image_path, index_path = write_scene(tmp_path / "query.jpg", CASTLE, 10), get_shared_index("classic").path
    lines = run_json_command("recognize", image_path, image_path, "--explain-to", tmp_path, "--index", index_path)
    assert lines[0]["explanation"] != lines[1]["explanation"]
    separator_column = cv2.imread(lines[0]["explanation"])[:, 498].astype(int)
    green_pixel_count = np.count_nonzero(separator_column[:, 1] - separator_column[:, 2] > 30)
    assert green_pixel_count > 10, "green lines must cross from the query image to the reference image"


def test_check_lists_confused_pairs_and_weak_landmarks(tmp_path):
    directory = write_landmark_directories(tmp_path / "photos", [LIGHTHOUSE, CASTLE], 3)
    write_scene(directory / "Mislabeled.jpg", LIGHTHOUSE, 8)
    index_path = tmp_path / "index.landsight"
    run_command("teach", directory, "--profile", "fast", "--index", index_path)
    (report,) = run_json_command("check", "--index", index_path)
    assert (report["photos"], report["testable"]) == (7, 6)
    assert {"label": "Mislabeled", "taken_for": LIGHTHOUSE, "photos": 1} in report["confusions"]
    weak_labels = [landmark["label"] for landmark in report["weak"]]
    assert "Mislabeled" in weak_labels
    assert CASTLE not in weak_labels
    true_accept_counts = [outcome["named"] for outcome in report["outcomes"]]
    assert true_accept_counts == sorted(true_accept_counts, reverse=True)
    assert f"Mislabeled was taken for {LIGHTHOUSE}" in run_command("check", "--index", index_path).stdout


def test_check_excludes_query_photo_from_gallery(tmp_path):
    for scene_index, name in enumerate(SCENE_NAMES[:4]):
        write_scene(tmp_path / "photos" / "AB"[scene_index % 2] / f"{scene_index}.jpg", name, 0)
    index_path = tmp_path / "index.landsight"
    run_command("teach", tmp_path / "photos", "--profile", "classic", "--index", index_path)
    assert run_json_command("check", "--index", index_path)[0]["accuracy"] == 0


@pytest.mark.parametrize("profile_name", ["sift", "color-structure", "model.onnx"])
def test_teach_calibrates_custom_profile_on_enrolled_photos(tmp_path, monkeypatch, profile_name):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path / "models"))
    monkeypatch.chdir(tmp_path)
    write_onnx(tmp_path / "model.onnx")
    index_path, enrolled_names = tmp_path / "index.landsight", SCENE_NAMES[:4]
    arguments = ["teach", "--profile", profile_name, "--index", index_path]
    result = run_command(
        *arguments, write_landmark_directories(tmp_path / "too few", SCENE_NAMES[:2], 2), expected_status=1
    )
    assert "calibrated on your photos" in result.stderr
    assert not index_path.exists()

    run_command(*arguments, write_landmark_directories(tmp_path / "photos", enrolled_names, 5))
    (tmp_path / "model.onnx").unlink()
    query_paths = [write_scene(tmp_path / f"{name}.jpg", name, 40) for name in SCENE_NAMES]
    answers = run_json_command("recognize", *query_paths, "--index", index_path)
    assert [answer["label"] for answer in answers] == [*enrolled_names, None, None]


def test_teach_lists_built_in_profiles_for_unknown_profile(tmp_path):
    assert (
        ", ".join(BUILT_IN_PROFILES) in run_command("teach", tmp_path, "--profile", "quick", expected_status=1).stderr
    )


@pytest.mark.parametrize("command", ["bench", "demo", "evaluate", "fetch", "teach"])
def test_help_names_every_built_in_profile(command):
    help_text = run_command(command, "--help").stdout
    assert [name for name in BUILT_IN_PROFILES if name not in help_text] == []
