"""The parameter files that the scripts in `calib/` fit: `<profile>.npz` has arrays, `<profile>.json` the decision."""

from __future__ import annotations

import zlib
from pathlib import Path

import numpy as np

PARAMETERS_DIRECTORY = Path(__file__).parent


def get_arrays_path(profile_name: str) -> Path:
    return PARAMETERS_DIRECTORY / f"{profile_name}.npz"


def get_decision_path(profile_name: str) -> Path:
    return PARAMETERS_DIRECTORY / f"{profile_name}.json"


def load_arrays(profile_name: str) -> dict[str, np.ndarray]:
    """Arrays that are stored as float16 are returned as float32."""
    with np.load(get_arrays_path(profile_name)) as archive:
        return {
            name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in archive.items()
        }


def compute_arrays_checksum(profile_name: str) -> str:
    return f"{zlib.crc32(get_arrays_path(profile_name).read_bytes()):08x}"
