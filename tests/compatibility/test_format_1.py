"""format-1.index was written by release 0.1.0 from drawn scenes. Never regenerate it: every release must open it."""

import shutil
from pathlib import Path

import pytest

from landsight import Index
from landsight.index.reader import open_reader
from support.indexes import build_numbered_index


@pytest.fixture
def released_index(tmp_path):
    return Index(shutil.copy(Path(__file__).with_name("format-1.index"), tmp_path))


def assert_contents(index):
    landmarks = [(landmark.name, landmark.text, landmark.photos) for landmark in index.landmarks()]
    assert landmarks == [("Château 🏰", "Open 9–5.\nClosed on Mondays.", 2), ("Second", "", 1)]
    names = {landmark.id: landmark.name for landmark in index.landmarks()} | {None: None}
    labels = [index.recognize(index.photo(photo.id)).label for photo in index.photos()]
    assert labels == [names[photo.landmark_id] for photo in index.photos()]
    assert labels.count(None) == 1


def test_format_1_index_with_stale_descriptors_is_reencoded_on_open(released_index):
    with open_reader(released_index.path) as reader:
        assert reader.get_metadata().fingerprint != released_index.profile.compute_fingerprint()
    assert_contents(released_index)


def test_format_1_index_can_be_imported_and_exported(released_index, tmp_path):
    new_index = build_numbered_index(tmp_path / "new")
    new_index.import_from(released_index.path)
    assert_contents(new_index)
    exported = released_index.export(tmp_path / "out")
    assert (exported.photos, exported.damaged) == (4, False)
