import os
import shutil
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image as Pillow

from landsight.progress import ignore_progress
from landsight.retrieval import collect, embedding
from landsight.retrieval.collect import CollectResult, collect_images
from landsight.retrieval.store import open_store_for_reading
from support.commands import run_command, run_json_command
from support.data import DATA_DIRECTORY, requires_shared_data
from support.indexes import build_numbered_index, draw_jpeg, write_files


@pytest.fixture
def image_directory(tmp_path, monkeypatch):
    """Eleven images and one corrupt file. A normalized thumbnail replaces the network's embedding."""

    def compute_thumbnail_embedding(frame):
        values = cv2.resize(frame, (16, 8), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
        return (values - values.mean()) / np.linalg.norm(values - values.mean())

    monkeypatch.setattr(embedding, "compute_embedding", compute_thumbnail_embedding)
    monkeypatch.setattr(collect, "BLOCK_IMAGE_COUNT", 4)
    files = {f"{number // 5}/{number}.jpg": number for number in range(10)}
    return write_files(tmp_path / "images", files | {"corrupt.jpg": b"?", os.fsdecode(b"caf\xe9\x1b.jpg"): 10})


def test_search_finds_collected_images_and_reports_unreadable_ones(image_directory, tmp_path):
    index_path = tmp_path / "codes"
    result = run_command("collect", image_directory, image_directory / "1", "--index", index_path, expected_status=1)
    assert "11 new images; 1 skipped" in result.stdout
    assert "corrupt.jpg" in result.stderr
    query_path = shutil.copy(image_directory / "1/7.jpg", tmp_path)
    success, failure = run_json_command(
        "search", query_path, image_directory / "corrupt.jpg", "--top", 3, "--index", index_path, expected_status=1
    )
    assert len(success["matches"]) == 3
    assert success["matches"][0]["path"] == str(image_directory / "1/7.jpg")
    assert success["matches"][0]["score"] == pytest.approx(1, abs=1e-3)
    assert "error" in failure

    (image_directory / "0/0.jpg").unlink()
    result = run_command("search", query_path, "--top", 50, "--index", index_path, "--sheet", tmp_path / "sheet.png")
    assert f"no image of {image_directory / '0/0.jpg'}" in result.stderr
    assert result.stdout.count("\n") == 12
    assert "\x1b" not in result.stdout
    assert Pillow.open(tmp_path / "sheet.png").size == (1270, 778)
    run_command("search", query_path, "--index", index_path, "--sheet", query_path, expected_status=2)


def test_collect_exits_with_1_only_if_something_is_skipped(image_directory, tmp_path, monkeypatch):
    arguments = "collect", image_directory, "--index", tmp_path / "codes"
    (image_directory / "corrupt.jpg").unlink()
    list_directory = os.listdir

    def deny_one_directory(path):
        if path == image_directory / "1":
            raise PermissionError(13, "Permission denied")
        return list_directory(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", deny_one_directory)
        assert "6 new images; 1 skipped" in run_command(*arguments, expected_status=1).stdout
    assert "5 new images; 6 known already." in run_command(*arguments).stdout


def test_collect_resumes_after_interruption(image_directory, tmp_path):
    def interrupt_progress(items, total, title):
        yield from islice(items, 6)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collect_images(tmp_path / "codes", [image_directory], print, interrupt_progress)
    result = collect_images(tmp_path / "codes", [image_directory], print, ignore_progress)
    assert result == CollectResult(added_count=5, existing_count=6, skipped_count=1)
    with open_store_for_reading(tmp_path / "codes") as store:
        assert store.get_image_count() == 11


@pytest.mark.parametrize("profile", ["fcth", "orb"])
def test_search_ranks_identical_photo_first_with_feature_profile(tmp_path, profile):
    directory = write_files(tmp_path / "photos", {f"{number // 3}/{number}.jpg": number for number in range(12)})
    run_command("teach", directory, "--profile", profile, "--index", tmp_path / "index")
    (result,) = run_json_command("search", directory / "1/4.jpg", "--index", tmp_path / "index")
    assert result["matches"][0]["path"] == "4.jpg"


def test_search_in_landmark_index_returns_labels_and_photo_ids(tmp_path):
    index = build_numbered_index(tmp_path / "index", tower=[0, 1], bridge=[2])
    query_path = write_files(tmp_path, {"query.jpg": 2}) / "query.jpg"
    (result,) = run_json_command("search", query_path, "--index", index.path, "--sheet", tmp_path / "sheet.jpg")
    assert [match["label"] for match in result["matches"]] == ["bridge", "tower", "tower"]
    assert result["matches"][0]["photo_id"] == index.search(draw_jpeg(2))[0].photo_id == index.photos()[2].id
    assert (tmp_path / "sheet.jpg").exists()


@requires_shared_data
def test_built_in_hash_retrieves_images_of_same_object(tmp_path):
    """In UKBench, images 4n to 4n + 3 show one object."""
    paths = sorted((DATA_DIRECTORY / "ukbench").iterdir())[:13]
    write_files(tmp_path / "images", {path.name: path.read_bytes() for path in paths[:4] + paths[5:]})
    run_command("collect", tmp_path / "images", "--index", tmp_path / "codes")
    (result,) = run_json_command("search", paths[4], "--top", 3, "--index", tmp_path / "codes")
    assert {Path(match["path"]).name for match in result["matches"]} == {path.name for path in paths[5:8]}
