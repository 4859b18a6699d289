"""In-memory nearest-neighbour search over the codes of a codes-only index."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landsight.retrieval.bit_planes import BitPlanes
from landsight.retrieval.store import open_store_for_reading

_MIN_SHORTLIST_SIZE = 500


class CodeIndex:
    """A snapshot of the codes at `path`. The images' paths stay on disk, and are read on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_store_for_reading(path) as store:
            self.linear_hash = store.read_hash()
            blocks = list(store.read_blocks())
        self._block_ids = [block.id for block in blocks]
        # Each block is padded to a multiple of eight codes.
        self._block_starts = np.cumsum([0, *(8 * block.planes.shape[1] for block in blocks)])
        valid_mask = np.hstack([np.packbits(np.ones(block.image_count, bool)) for block in blocks])
        self.planes = BitPlanes([block.planes for block in blocks], valid_mask)

    def find_nearest(self, projection: np.ndarray, count: int) -> tuple[NDArray[np.intp], np.ndarray]:
        """Return positions and scores, best first.

        Hamming distance selects a shortlist. The unquantized `projection` re-ranks it, which is more accurate.
        """
        positions, _ = self.planes.find_nearest(np.packbits(projection > 0), max(count, _MIN_SHORTLIST_SIZE))
        scores = (2 * projection @ self.planes.get_code_bits(positions) - projection.sum()) / np.abs(projection).sum()
        order = np.argsort(-scores, kind="stable")[:count]
        return positions[order], scores[order]

    def read_paths(self, positions: NDArray[np.intp]) -> list[str]:
        block_indices = self._block_starts.searchsorted(positions, "right") - 1
        offsets = positions - self._block_starts[block_indices]
        with open_store_for_reading(self.path) as store:
            return [
                os.fsdecode(store.read_paths(self._block_ids[block_index])[offset])
                for block_index, offset in zip(block_indices, offsets, strict=True)
            ]
