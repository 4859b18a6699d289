"""The result type of all local features, and its serialization."""

from __future__ import annotations

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Keypoints:
    """Parallel arrays with one row per keypoint, and zero rows if none was detected."""

    xy: NDArray[np.float32]
    descriptors: np.ndarray
    """Packed bits, compared by Hamming distance, if the dtype is uint8; otherwise vectors."""

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def nbytes(self) -> int:
        return self.xy.nbytes + self.descriptors.nbytes

    def to_bytes(self) -> bytes:
        """`xy` and `descriptors` as two concatenated .npy files. Indexes and the evaluation cache store this format."""
        stream = io.BytesIO()
        np.save(stream, self.xy, allow_pickle=False)
        np.save(stream, self.descriptors, allow_pickle=False)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Keypoints:
        stream = io.BytesIO(content)
        return cls(np.load(stream, allow_pickle=False), np.load(stream, allow_pickle=False))
