"""A linear binary hash: each bit of a code is the side of one hyperplane on which the embedding lies."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

CODE_BIT_COUNT = 192


@dataclass(frozen=True)
class LinearHash:
    embedding_name: str
    """Identifies the model and preprocessing that produce the input vectors."""
    weights: bytes
    """Little-endian float16: a row of `CODE_BIT_COUNT` values for each input dimension, then a row of offsets."""

    @classmethod
    def from_arrays(cls, embedding_name: str, mean: np.ndarray, projection: np.ndarray) -> LinearHash:
        return cls(embedding_name, np.vstack([projection, -mean @ projection]).astype("<f2").tobytes())

    def project(self, vectors: np.ndarray) -> NDArray[np.float32]:
        """The signed distances of `vectors` from the hyperplanes."""
        return vectors @ self._matrix[:-1] + self._matrix[-1]

    def encode(self, vectors: np.ndarray) -> NDArray[np.uint8]:
        return np.packbits(self.project(vectors) > 0, axis=-1)

    @cached_property
    def _matrix(self) -> NDArray[np.float32]:
        return np.frombuffer(self.weights, "<f2").reshape(-1, CODE_BIT_COUNT).astype(np.float32)
