"""LIRE's descriptors and distances for the images in ../shared/golden."""

import json

from landsight.frames.pictures import read_image
from support.data import SHARED_DIRECTORY

GOLDEN_DIRECTORY = SHARED_DIRECTORY / "golden"
_EXPECTED = (
    json.loads((GOLDEN_DIRECTORY / "expected.json").read_text())
    if GOLDEN_DIRECTORY.is_dir()
    else {"images": {}, "distances": []}
)
EXPECTED_DESCRIPTORS = _EXPECTED["images"]
EXPECTED_DISTANCES = _EXPECTED["distances"]


def read_golden_image(name):
    return read_image(GOLDEN_DIRECTORY / name)
