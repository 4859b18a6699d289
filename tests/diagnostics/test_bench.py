import os

import pytest

from landsight.diagnostics import bench
from landsight.diagnostics.bench import Measurement, select_suggestion
from landsight.errors import LandsightError
from support.commands import run_command, run_json_command


@pytest.mark.parametrize(
    ("int8_ms", "float_ms", "fast_ms", "memory_mb", "expected"),
    [
        (100, 200, 20, 4000, ("standard", "int8")),
        (300, 200, 20, 4000, ("standard", "float")),
        (205, 200, 20, 4000, ("standard", "int8")),
        (300, 200, 20, 500, ("standard", "int8")),
        (300, 200, 20, 400, ("fast", None)),
        (900, 800, 90, 4000, ("fast", None)),
        (9000, 8000, 900, 4000, ("classic", None)),
    ],
)
def test_suggestion_is_most_accurate_profile_within_limits(int8_ms, float_ms, fast_ms, memory_mb, expected):
    measurements = [
        Measurement("classic", None, {}, 600, 90),
        Measurement("fast", None, {}, fast_ms, 120),
        Measurement("standard", "float", {}, float_ms, 240),
        Measurement("standard", "int8", {}, int8_ms, 180),
    ]
    suggestion = select_suggestion(measurements, memory_mb)
    assert (suggestion.profile_name, suggestion.precision) == expected


def test_bench_skips_profile_with_missing_model_without_downloading(tmp_path, monkeypatch):
    monkeypatch.setenv("LANDSIGHT_MODELS", str(tmp_path))
    result = run_command("bench", "--seconds", 0)
    assert "landsight fetch --profile standard" in result.stderr
    assert "frames per second" in result.stdout
    assert result.stdout.endswith("Suggested: landsight teach --profile classic\n")
    run_command("bench", "--profile", "fast", expected_status=1)
    assert not list(tmp_path.iterdir())


def test_bench_measures_both_precisions_of_standard_profile():
    run_command("fetch")
    lines = run_json_command("bench", "--profile", "standard", "--seconds", 0)
    assert [line["precision"] for line in lines] == ["int8", "float"]
    assert sum(line["suggested"] for line in lines) == 1
    for line in lines:
        assert 0 < line["stages_ms"]["features"] < sum(line["stages_ms"].values()) <= line["frame_ms"]


def test_run_in_subprocess_raises_landsight_error_when_process_is_killed():
    with pytest.raises(LandsightError, match="lack of memory"):
        bench._run_in_subprocess(os._exit, 9)
