import cv2
import numpy as np
import pytest

from landsight.features import catalog
from support.commands import run_command, run_json_command
from support.data import requires_shared_data
from support.lire_reference import EXPECTED_DESCRIPTORS, GOLDEN_DIRECTORY
from support.synthetic_images import write_crop


@pytest.mark.parametrize("feature_name", catalog.NAMES)
def test_describe_prints_every_feature_as_json_and_as_text(feature_name, tmp_path):
    image_path = write_crop(tmp_path / "a.png", 0)
    (line,) = run_json_command("describe", "--feature", feature_name, image_path)
    is_local = feature_name in catalog.LOCAL_NAMES
    assert line["source"] == str(image_path)
    assert np.ndim(line["values"]) == 1 + is_local
    assert len(line.get("xy", ())) == len(line["values"]) * is_local
    heading = f"{image_path}: {feature_name}, {len(line['values']):,} {'keypoints' if is_local else 'values'}\n"
    assert run_command("describe", "--feature", feature_name, image_path).stdout.startswith(heading)


@requires_shared_data
def test_describe_matches_lire_only_with_full_size():
    image_path = GOLDEN_DIRECTORY / "rocket_500x334.png"
    expected = EXPECTED_DESCRIPTORS[image_path.name]["fcth"]
    assert run_json_command("describe", "--feature", "fcth", "--full-size", image_path)[0]["values"] == expected
    assert run_json_command("describe", image_path)[0]["values"] != expected


@pytest.mark.parametrize("options", [[], ["--full-size"]], ids=["scaled", "full size"])
def test_describe_continues_after_unreadable_file(tmp_path, options):
    (invalid_path := tmp_path / "invalid.jpg").write_text("not an image")
    paths = [invalid_path, tmp_path / "missing.jpg", write_crop(tmp_path / "a.png", 0)]
    lines = run_json_command("describe", *paths, *options, expected_status=1)
    assert [set(line) for line in lines] == [{"source", "error"}] * 2 + [{"source", "values"}]
    stderr = run_command("describe", invalid_path, *options, expected_status=1).stderr
    assert "invalid.jpg: This is not an image" in stderr


def test_describe_full_size_rejects_oversized_image_before_decoding(tmp_path):
    image_path = tmp_path / "oversized.png"
    png = cv2.imencode(".png", np.zeros((2001, 2000), np.uint8))[1]
    image_path.write_bytes(png[:200])  # Truncated, so that decoding would give a different error.
    (line,) = run_json_command("describe", "--feature", "sift", "--full-size", image_path, expected_status=1)
    assert "over 4 megapixels. Leave out --full-size" in line["error"]


def test_describe_suggests_nearest_name_for_unknown_feature():
    assert "Did you mean gist?" in run_command("describe", "--feature", "gits", "a.jpg", expected_status=1).stderr
