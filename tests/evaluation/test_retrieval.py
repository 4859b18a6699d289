import shutil

import pytest

from landsight.evaluation import retrieval
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.dataset import read_dataset
from support.commands import run_command, run_json_command
from support.synthetic_images import write_crop


@pytest.mark.parametrize(
    ("path_pattern", "first_number", "numbers_per_group", "expected_query_indices", "is_self_relevant"),
    [
        ("full/ukbench{:05}.jpg", 0, 4, list(range(8)), True),
        ("{:05}.jpg", 0, 4, list(range(8)), True),
        ("jpg/{}.jpg", 100000, 100, [0, 4], False),
    ],
)
def test_benchmark_queries_follow_the_published_protocol(
    tmp_path, path_pattern, first_number, numbers_per_group, expected_query_indices, is_self_relevant
):
    directory, context = tmp_path / "benchmark", EvaluationContext()
    for group in range(2):
        for offset in range(4):
            number = first_number + numbers_per_group * group + offset
            write_crop(directory / path_pattern.format(number), group, offset)
    task = retrieval.build_task(read_dataset(directory, context), [], [], context)
    assert task.queries == [
        retrieval.RetrievalQuery(index, range(index // 4 * 4, index // 4 * 4 + 4), is_self_relevant)
        for index in expected_query_indices
    ]
    assert run_json_command("evaluate", directory, "--feature", "scalable-color")[0]["map"] == 1


def test_fcth_retrieval_defaults_to_the_distances_and_bit_counts_of_the_paper(dataset_directory):
    results = run_json_command("evaluate", dataset_directory, "--task", "retrieval", "--feature", "fcth")
    assert [result["distance"] for result in results[:5]] == ["own", "l1", "l2", "intersection", "tanimoto"]
    assert [(result["bits"], result["bytes"]) for result in results[5:]] == [
        (bit_count, bit_count / 8) for bit_count in range(32, 193, 32)
    ]
    assert results[0]["map"] == 1


def test_retrieval_supports_local_features_and_profiles(dataset_directory):
    options = "--task", "retrieval", "--feature", "orb", "--profile", "classic"
    results = run_json_command("evaluate", dataset_directory, *options)
    assert [(result["method"], result["map"]) for result in results] == [("classic", 1), ("orb", 1)]


@pytest.mark.parametrize("name", ["fcth", "orb"])
def test_retrieval_with_a_feature_as_profile_equals_retrieval_with_the_feature(dataset_directory, name):
    def get_scores(option):
        results = run_json_command("evaluate", dataset_directory, "--task", "retrieval", option, name)
        return [(result["method"], result["distance"], result["map"]) for result in results]

    assert get_scores("--profile") == get_scores("--feature") != []


@pytest.mark.parametrize("option", ["--max-photos", "--seed"])
def test_classification_option_on_a_benchmark_requires_an_explicit_task(tmp_path, option):
    for number in range(8):
        write_crop(tmp_path / f"benchmark/ukbench{number:05}.png", number // 4, number % 4)
    arguments = "evaluate", tmp_path / "benchmark", "--feature", "fcth", option, 20
    stderr = run_command(*arguments, expected_status=2).stderr
    assert f"UKBench, a retrieval benchmark, and retrieval takes no {option}" in stderr
    assert run_command(*arguments, "--task", "classification").stdout.startswith("Classification")


def test_query_is_excluded_from_its_results_in_the_subdirectory_layout(tmp_path):
    # Each query's only relevant image has a different seed, and the other group has a crop with the query's seed.
    for group in range(2):
        for seed in range(2):
            write_crop(tmp_path / f"photos/{group}/{seed}.png", seed, offset=group)
    results = run_json_command("evaluate", tmp_path / "photos", "--task", "retrieval", "--feature", "gist")
    assert 1 / 3 <= results[0]["map"] <= 1 / 2


def test_distractors_lower_map_independently_of_the_batch_size(dataset_directory, tmp_path, monkeypatch):
    for seed in range(3):
        write_crop(tmp_path / f"distractors/{seed}.png", seed, offset=5)
    shutil.copy(dataset_directory / "gate/0.png", tmp_path / "distractors/copy.png")
    arguments = "evaluate", dataset_directory, "--feature", "edge-histogram", "--distractors", tmp_path / "distractors"
    single_batch_result = run_json_command(*arguments)[0]
    monkeypatch.setattr(retrieval, "_DISTRACTOR_BATCH_SIZE", 2)
    assert run_json_command(*arguments)[0]["map_distracted"] == single_batch_result["map_distracted"]
    assert single_batch_result["map_distracted"] < single_batch_result["map"] == 1
    assert "and 3 distractors" in run_command(*arguments).stdout


def test_spectral_hashing_is_fitted_on_the_hash_photos_directory(dataset_directory, tmp_path):
    options = "--feature", "fcth", "--hash-photos", write_crop(tmp_path / "training/0.png", 9).parent
    result = run_command("evaluate", dataset_directory, *options, expected_status=1)
    assert "cannot be fitted on identical descriptors" in result.stderr


def test_intersection_distance_is_rejected_for_a_feature_with_negative_values(dataset_directory):
    options = "--feature", "scalable-color", "--feature", "gist", "--distance", "intersection"
    failure, *results = run_json_command("evaluate", dataset_directory, *options, expected_status=1)
    assert failure["source"] == "scalable-color at 240 px"
    assert "negative values" in failure["error"]
    assert [(result["method"], result["distance"]) for result in results] == [("gist", "l2"), ("gist", "intersection")]


def test_retrieval_fails_when_every_group_has_one_image(dataset_directory):
    result = run_command("evaluate", dataset_directory / "gate", "--task", "retrieval", expected_status=1)
    assert "No query in" in result.stderr
