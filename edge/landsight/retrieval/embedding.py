"""The embedding from which a codes-only index computes its 192-bit codes, and the built-in hash for it."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from landsight.errors import IndexFileError
from landsight.features.networks import dinov2
from landsight.features.networks.network import Network
from landsight.frames.image import Image
from landsight.matching.vectors import l2_normalize
from landsight.parameters import PARAMETERS_DIRECTORY
from landsight.retrieval.linear_hash import LinearHash

BUILT_IN_HASH_PATH = PARAMETERS_DIRECTORY / "short-codes.npz"
"""Written by calib/linear_hash.py."""

EMBEDDING_NAME = dinov2.SPEC.name
_NETWORK = Network(dinov2.SPEC)


def compute_embedding(frame: Image) -> np.ndarray:
    """The `standard` profile's vector before whitening, so that a recalibration does not invalidate stored codes."""
    return l2_normalize(_NETWORK.embed(frame).vector)


def load_built_in_hash() -> LinearHash:
    with np.load(BUILT_IN_HASH_PATH) as arrays:
        return LinearHash(str(arrays["embedding"]), arrays["weights"].tobytes())


def check_compatibility(linear_hash: LinearHash, index_path: Path) -> None:
    """An index stores its hash but only the name of its network, and it has no images to re-encode."""
    if linear_hash.embedding_name != EMBEDDING_NAME:
        raise IndexFileError(
            f"The codes in {index_path} come from {linear_hash.embedding_name}, and this release has {EMBEDDING_NAME}. "
            "Use the release that collected them, or collect the images into a new index."
        )
