import dataclasses
import shutil

import cv2
import numpy as np
import pytest

from landsight.evaluation.classification import classify_with_feature
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.dataset import read_dataset
from landsight.evaluation.feature_method import FeatureMethod
from landsight.evaluation.split import split_dataset
from landsight.features import catalog
from support.commands import run_command, run_json_command
from support.synthetic_images import write_crop

FCTH_OPTIONS = ("--feature", "fcth", "--size", 120)


def test_evaluate_reports_features_and_profiles_with_the_same_keys(dataset_directory):
    options = "--feature", "orb", "--feature", "sapir", "--profile", "classic"
    results = run_json_command("evaluate", dataset_directory, *options)
    assert [(result["method"], result["size"]) for result in results] == [
        ("classic", 240),
        ("orb", 500),
        ("orb", 240),
        ("sapir", 500),
    ]
    for result in results:
        assert result.keys() == results[0].keys()
        assert result["accuracy"] == result["micro_f1"] == result["macro_f1"] == 1
        assert result["confusion"] == np.eye(3).tolist()
        assert [row["landmark"] for row in result["landmarks"]] == ["bridge", "gate", "tower"]
        assert result["bytes"] > 0
    assert results[0]["wrong"] == 0
    assert len(results[1]["accuracy_by_k"]) == 11


def test_split_is_seeded_and_disjoint(dataset_directory):
    context = EvaluationContext()
    dataset = read_dataset(dataset_directory, context)
    split, same_seed_split, other_seed_split = (split_dataset(dataset, context, seed) for seed in (0, 0, 1))
    assert split.test.images == same_seed_split.test.images != other_seed_split.test.images
    assert len({*split.training.images, *split.test.images}) == 15
    assert np.bincount(split_dataset(dataset, context, max_photo_count=3).training.labels).tolist() == [2, 2, 2]


def test_selected_k_does_not_depend_on_the_test_labels(tmp_path):
    for seed in range(40):
        write_crop(tmp_path / f"noise/{seed % 2}/{seed}.png", seed)
    context, method = EvaluationContext(), FeatureMethod(catalog.feature("fcth"), 64)
    split = split_dataset(read_dataset(tmp_path / "noise", context), context)
    inverted_split = dataclasses.replace(split, test=dataclasses.replace(split.test, labels=1 - split.test.labels))
    result = classify_with_feature(method, split, context)
    inverted_result = classify_with_feature(method, inverted_split, context)
    assert np.argmax(result.accuracy_by_k) != np.argmax(inverted_result.accuracy_by_k)
    assert result.k == inverted_result.k
    assert result.confusion.accuracy == result.accuracy_by_k[result.k - 1] < 1


def test_evaluate_reports_and_excludes_singletons_duplicates_and_negatives(dataset_directory):
    write_crop(dataset_directory / "singleton/0.png", 7)
    write_crop(dataset_directory / "_unknown/0.png", 8)
    shutil.copy(dataset_directory / "gate/0.png", dataset_directory / "gate/copy.png")
    result = run_command("evaluate", dataset_directory, *FCTH_OPTIONS)
    assert "'singleton' is left out: one photo" in result.stderr
    assert "copy.png is a copy of" in result.stderr
    assert "_unknown is left out" in result.stderr
    assert "3 landmarks, 12 training photos" in result.stdout


def test_evaluate_reports_an_unreadable_file_and_continues(dataset_directory):
    (dataset_directory / "gate/broken.jpg").write_text("no")
    failure, result = run_json_command("evaluate", dataset_directory, *FCTH_OPTIONS, expected_status=1)
    assert failure["source"].endswith("broken.jpg")
    assert "not an image" in failure["error"]
    assert result["accuracy"] == 1


@pytest.mark.parametrize(
    ("directory_name", "options", "expected_status", "expected_message"),
    [
        ("photos/gate", (), 1, "does not have two landmarks with two or more"),
        ("empty", (), 1, "There are no photos in"),
        ("missing", (), 2, "does not exist"),
        ("photos", ("--feature", "shift"), 1, "Did you mean sift?"),
        ("photos", ("--task", "classification", "--bits", 32), 2, "some for retrieval"),
        ("photos", ("--csv", "no/such/report.csv"), 2, "directory does not exist"),
    ],
)
def test_evaluate_with_invalid_arguments_names_the_cause(
    dataset_directory, tmp_path, directory_name, options, expected_status, expected_message
):
    (tmp_path / "empty").mkdir()
    result = run_command("evaluate", tmp_path / directory_name, *options, expected_status=expected_status)
    assert expected_message in result.stderr


@pytest.mark.parametrize(
    ("profile_name", "expected_message"), [("slow", "There is no profile 'slow'"), ("sift", "use --feature")]
)
def test_evaluate_reports_an_unusable_profile_and_continues(dataset_directory, profile_name, expected_message):
    result = run_command("evaluate", dataset_directory, *FCTH_OPTIONS, "--profile", profile_name, expected_status=1)
    assert expected_message in result.stderr
    assert "fcth" in result.stdout


def test_evaluate_reports_images_that_a_profile_cannot_enroll(dataset_directory):
    for index in range(2):  # At most one of them is in the test set.
        cv2.imwrite(str(dataset_directory / f"gate/blank{index}.png"), np.full((120, 160, 3), index, np.uint8))
    *failures, result = run_json_command("evaluate", dataset_directory, "--profile", "classic", expected_status=1)
    assert {"nothing to recognise" in failure["error"] for failure in failures} == {True}
    assert result["method"] == "classic"
