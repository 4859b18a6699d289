"""The photo sets beside the checkout, which are not part of the repository."""

from pathlib import Path

import pytest

SHARED_DIRECTORY = Path(__file__).resolve().parents[3] / "shared"
DATA_DIRECTORY = SHARED_DIRECTORY / "data"

requires_shared_data = pytest.mark.skipif(
    not SHARED_DIRECTORY.is_dir(), reason="the photo sets in ../shared are absent"
)
