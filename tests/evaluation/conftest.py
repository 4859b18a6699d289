import pytest

from landsight import paths
from support.synthetic_images import write_crop


@pytest.fixture(autouse=True)
def isolated_cache_directory(tmp_path, monkeypatch):
    # The models directory defaults to a subdirectory of the cache, and must not move with it.
    monkeypatch.setenv("LANDSIGHT_MODELS", str(paths.get_models_directory()))
    monkeypatch.setattr(paths, "get_cache_directory", lambda: tmp_path / "cache")


@pytest.fixture
def dataset_directory(tmp_path):
    """Three landmarks with five overlapping crops each."""
    for seed, name in enumerate(["bridge", "gate", "tower"]):
        for offset in range(5):
            write_crop(tmp_path / f"photos/{name}/{offset}.png", seed, offset)
    return tmp_path / "photos"
