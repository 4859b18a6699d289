"""Spectral Hashing (Weiss, Torralba and Fergus, NIPS 2008): each bit is the sign of a cosine along a principal axis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landsight.errors import LandsightError

_MIN_RANGE_FRACTION = 1e-6  # Relative to the largest range. A smaller range is rounding error.


@dataclass(frozen=True)
class SpectralHash:
    """Bit b is cos(vector · wave_vectors[:, b] − phases[b]) > 0. Codes from different fits are not comparable."""

    wave_vectors: NDArray[np.float64]
    phases: NDArray[np.float64]

    @classmethod
    def fit(cls, vectors: np.ndarray, bit_count: int) -> SpectralHash:
        """Deterministic: the same `vectors` always give the same hash."""
        if len(vectors) < 2 or not np.ptp(vectors, axis=0).any():
            raise LandsightError("Spectral Hashing cannot be fitted on identical descriptors. Add different images.")
        axes = _compute_principal_axes(vectors)[:, :bit_count]
        projections = vectors @ axes
        minima, ranges = projections.min(axis=0), np.ptp(projections, axis=0)
        usable_axis_indices = np.flatnonzero(ranges > _MIN_RANGE_FRACTION * ranges.max())
        candidate_frequencies = np.pi * np.arange(1, bit_count + 1) / ranges[usable_axis_indices, None]
        lowest_indices = np.argsort(candidate_frequencies, axis=None, kind="stable")[:bit_count]
        axis_indices = usable_axis_indices[lowest_indices // bit_count]
        frequencies = candidate_frequencies.ravel()[lowest_indices]
        return cls(axes[:, axis_indices] * frequencies, minima[axis_indices] * frequencies)

    def encode(self, vectors: np.ndarray) -> NDArray[np.uint8]:
        """Packed bits for one vector, or for each row of a matrix."""
        return np.packbits(np.cos(vectors @ self.wave_vectors - self.phases) > 0, axis=-1)


def _compute_principal_axes(vectors: np.ndarray) -> np.ndarray:
    """Columns in descending order of variance, each with its largest component positive."""
    centered = vectors - vectors.mean(axis=0, dtype=float)
    axes = np.linalg.eigh(centered.T @ centered)[1][:, ::-1]
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
