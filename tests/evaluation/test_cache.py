from unittest.mock import Mock

from landsight.evaluation.cache import get_cache_path
from landsight.features import fcth
from support.commands import run_command, run_json_command
from support.synthetic_images import write_crop


def test_cache_limits_extraction_to_changed_images_and_sizes(dataset_directory, monkeypatch):
    extraction_spy = Mock(wraps=fcth.describe)
    monkeypatch.setattr(fcth, "describe", extraction_spy)

    def count_extractions(*options, long_side=120):
        extraction_spy.reset_mock()
        run_command("evaluate", dataset_directory, "--feature", "fcth", "--size", long_side, *options)
        return len(extraction_spy.call_args_list)

    cold_count, warm_count = count_extractions(), count_extractions()
    assert cold_count - warm_count == 15
    write_crop(dataset_directory / "gate/0.png", 1, offset=9)
    assert count_extractions() == warm_count + 1
    assert count_extractions("--no-cache") == count_extractions(long_side=100) == cold_count


def test_cached_keypoints_give_the_same_result_as_extracted_ones(dataset_directory):
    arguments = "evaluate", dataset_directory, "--feature", "surf", "--size", 120
    cold_result, warm_result = (run_json_command(*arguments)[0] for _ in range(2))
    assert all(cold_result[key] == warm_result[key] for key in cold_result if not key.endswith("_ms"))


def test_corrupt_cache_gives_an_error_with_a_remedy(dataset_directory):
    get_cache_path().parent.mkdir()
    get_cache_path().write_text("Not a database, though long enough to have a header. " * 9)
    result = run_command("evaluate", dataset_directory, "--feature", "fcth", expected_status=1)
    assert "Delete it, or add --no-cache" in result.stderr
