"""Fixtures of the compatibility tests. The tests use only the documented interfaces of the product."""

import lzma
import shutil
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from landsight import Index
from landsight.sources.scenes.rendering import render_image
from support.mosquitto import Mosquitto

FIXTURE_DIRECTORY = Path(__file__).with_name("fixtures")


@pytest.fixture(scope="module")
def start_broker(tmp_path_factory):
    """Start a broker on loopback and return its URL. With `password`, it accepts only the user `owner`."""
    with ExitStack() as stack:

        def start(password=None):
            broker = Mosquitto(tmp_path_factory.mktemp("broker")).start(password=password)
            stack.callback(broker.stop)
            return broker.url

        yield start


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Three drawn landmarks with four photos each, a classic index of them, and query images."""
    root = tmp_path_factory.mktemp("dataset")

    def write_scene(path, name, seed):
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), cv2.resize(render_image(name, seed), (320, 240), interpolation=cv2.INTER_AREA))
        return path

    for name in ("Gull Point Lighthouse", "Ravenhill Castle", "Tulip Mill"):
        for seed in range(4):
            write_scene(root / "photos" / name / f"{seed}.jpg", name, seed)
    Index(root / "index.landsight", create=True, profile="classic").teach_folder(root / "photos")
    (root / "unreadable.jpg").write_text("not an image")
    return SimpleNamespace(
        directory=root / "photos",
        index_path=root / "index.landsight",
        mill=write_scene(root / "mill.jpg", "Tulip Mill", 9),
        bridge=write_scene(root / "bridge.jpg", "Harbour Bridge", 0),
        unreadable=root / "unreadable.jpg",
    )


@pytest.fixture
def index_path(dataset, tmp_path):
    """A copy of the dataset's index, which the test may modify."""
    return shutil.copy(dataset.index_path, tmp_path / "index.landsight")


@pytest.fixture
def extract_fixture(tmp_path):
    """Decompress `fixtures/<name>.xz` into `tmp_path`, and return the new file's path."""

    def extract(name):
        (tmp_path / name).write_bytes(lzma.decompress((FIXTURE_DIRECTORY / f"{name}.xz").read_bytes()))
        return tmp_path / name

    return extract
