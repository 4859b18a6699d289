"""A membership test for millions of values."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np


class HashSet:
    """A set that stores only the 64-bit hashes of its members, in a sorted array."""

    def __init__(self, members: Iterable[object] = ()) -> None:
        self._hashes = np.empty(0, np.int64)
        self.update(members)

    def update(self, members: Iterable[object]) -> None:
        self._hashes = np.sort(np.append(self._hashes, np.fromiter(map(hash, members), np.int64)))

    def __contains__(self, member: object) -> bool:
        index = self._hashes.searchsorted(member_hash := hash(member))
        return bool(index < len(self._hashes) and self._hashes[index] == member_hash)
