"""Exact Hamming search over bit-sliced codes: plane b holds bit b of every code.

The distance from a query q to a code x is |q| + |x| − 2·|q ∧ x|. With |x| precomputed, a search reads only the planes
where q has a 1, or by symmetry only those where it has a 0: at most half of the bytes. It sums them with a network of
full adders, for all codes in parallel, so it needs only AND, OR and XOR.

Per-code integers are bit-sliced too: one plane for each binary digit, the least significant first.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from landsight.features.distances import compute_hamming_distances

PackedBits = NDArray[np.uint8]
"""Eight bits per byte, the first in the most significant position."""

_CACHE_LINE_BYTES = 64
_DIGIT_COUNT = 8  # Enough binary digits for the bit count of a code.


def transpose_bits(rows: PackedBits, row_bit_count: int) -> PackedBits:
    """Convert codes to planes, or planes to codes."""
    return np.ascontiguousarray(np.packbits(np.unpackbits(rows, axis=1, count=row_bit_count).T, axis=1))


class BitPlanes:
    def __init__(self, blocks: Sequence[PackedBits], valid_mask: PackedBits) -> None:
        """Concatenate the planes of `blocks`. `valid_mask` is 1 at the positions of codes, and 0 for padding."""
        self._planes = np.concatenate(blocks, axis=1, out=_allocate_aligned(len(blocks[0]), len(valid_mask)))
        self._valid_mask = valid_mask
        self._zero_counts = _sum_planes(
            (~plane for plane in self._planes), np.zeros((_DIGIT_COUNT + 1, len(valid_mask)), np.uint8)
        )

    def find_nearest(self, query: PackedBits, count: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """Return the positions and distances of the `count` nearest codes, sorted by distance and then by position."""
        bits = np.unpackbits(query).astype(bool)
        one_count = int(bits.sum())
        is_sparse = 2 * one_count <= len(bits)
        # A code's score is twice its ones in the selected planes, plus its zero count.
        selected_planes = (self._planes[plane_index] for plane_index in np.flatnonzero(bits == is_sparse))
        digits = [self._zero_counts[0], *_sum_planes(selected_planes, self._zero_counts[1:])]
        positions = _select_top_k(digits if is_sparse else [~digit for digit in digits], self._valid_mask, count)
        scores = sum(
            _gather_bits(digit, positions).astype(np.int64) << digit_index for digit_index, digit in enumerate(digits)
        )
        distances = np.asarray(one_count + (len(bits) - scores if is_sparse else scores - len(bits)))
        order = np.lexsort((positions, distances))
        return positions[order], distances[order]

    def get_code_bits(self, positions: NDArray[np.intp]) -> NDArray[np.uint8]:
        """The unpacked codes at `positions`, one per column."""
        return _gather_bits(self._planes, positions)


def _gather_bits(planes: PackedBits, positions: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.asarray(planes[..., positions >> 3] >> (~positions & 7).astype(np.uint8) & 1, np.uint8)


def _sum_planes(planes: Iterable[PackedBits], initial: PackedBits) -> PackedBits:
    """Add each code's ones in `planes` to the bit-sliced `initial`. The sum must fit in the digits of `initial`."""
    total, carries = _allocate_aligned(*initial.shape), _allocate_aligned(2 * len(initial), initial.shape[1])
    total[:] = initial
    pending_planes: dict[int, PackedBits] = {}

    def add_plane(digit_index: int, plane: PackedBits) -> None:
        """Planes are added in pairs, by a full adder that works in place so that its operands stay in the cache."""
        while (other_plane := pending_planes.pop(digit_index, None)) is not None:
            digit, carry = total[digit_index], carries[2 * digit_index + (digit_index + 1 in pending_planes)]
            np.bitwise_xor(plane, other_plane, out=carry)
            digit ^= plane
            carry |= digit
            digit ^= other_plane
            carry ^= digit
            digit_index, plane = digit_index + 1, carry
        if digit_index < len(total):
            pending_planes[digit_index] = plane

    for plane in planes:
        add_plane(0, plane)
    zero_plane = np.zeros_like(total[0])
    while pending_planes:
        add_plane(min(pending_planes), zero_plane)
    return total


def _allocate_aligned(row_count: int, width: int) -> PackedBits:
    """Allocate rows that start on cache lines. Vector instructions are much slower across a line boundary."""
    stride = width + -width % _CACHE_LINE_BYTES
    buffer = np.empty(row_count * stride + _CACHE_LINE_BYTES, np.uint8)
    return buffer[-buffer.ctypes.data % _CACHE_LINE_BYTES :][: row_count * stride].reshape(row_count, stride)[:, :width]


def _select_top_k(digits: Sequence[PackedBits], valid_mask: PackedBits, count: int) -> NDArray[np.intp]:
    """The positions of the `count` largest values, by radix selection from the most significant of `digits`."""
    selected_mask, tied_mask, remaining_count = np.zeros_like(valid_mask), valid_mask, count
    zero_plane = np.zeros_like(valid_mask)
    for digit in reversed(digits):
        higher_mask = tied_mask & digit
        if (higher_count := int(compute_hamming_distances(zero_plane, higher_mask[None])[0])) > remaining_count:
            tied_mask = higher_mask
        else:
            selected_mask |= higher_mask
            tied_mask = tied_mask ^ higher_mask
            remaining_count -= higher_count
    return np.concatenate([_find_set_bits(selected_mask, count), _find_set_bits(tied_mask, remaining_count)])


def _find_set_bits(plane: PackedBits, max_count: int) -> NDArray[np.intp]:
    byte_indices = np.flatnonzero(plane != 0)[:max_count]
    rows, columns = np.nonzero(np.unpackbits(plane[byte_indices, None], axis=1))
    return (8 * byte_indices[rows] + columns)[:max_count]
