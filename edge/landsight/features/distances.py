"""Distances from one query vector to every row of a gallery, and between two sets of descriptors."""

from __future__ import annotations

import numkong
import numpy as np
from numpy.typing import NDArray


def compute_l1_distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    differences = gallery - _convert_to_float(query)
    return np.abs(differences, out=differences).sum(axis=1)


def compute_l2_distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    return np.sqrt(_compute_squared_norms(gallery - _convert_to_float(query)))


def compute_intersection_distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """1 − the histogram intersection, normalized by the smaller histogram's sum. All values must be nonnegative."""
    query = _convert_to_float(query)
    overlaps = np.minimum(gallery, query).sum(axis=1)
    return _convert_overlaps_to_distances(overlaps, np.minimum(gallery.sum(axis=1), query.sum()), query, gallery)


def compute_tanimoto_distances(query: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """1 − the Tanimoto coefficient."""
    query, gallery = _convert_to_float(query), _convert_to_float(gallery)
    overlaps = gallery @ query
    totals = _compute_squared_norms(gallery) + query @ query - overlaps
    return _convert_overlaps_to_distances(overlaps, totals, query, gallery)


def compute_hamming_distances(query: NDArray[np.uint8], gallery: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """`query` and the rows of `gallery` are packed bits."""
    return compute_pairwise_distances(gallery, query[None])[:, 0]


def compute_pairwise_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The distance matrix: Hamming for packed bits (uint8), Euclidean for int8 and float32 vectors."""
    if not len(rows) or not len(columns):
        return np.empty((len(rows), len(columns)), np.uint32)
    rows, columns = np.ascontiguousarray(rows), np.ascontiguousarray(columns)
    if rows.dtype == np.uint8:
        return np.asarray(numkong.hammings_packed(rows, numkong.hammings_pack(columns, dtype="uint1")))
    packed_columns = numkong.dots_pack(columns, dtype="int8" if columns.dtype == np.int8 else "float32")
    return np.asarray(numkong.euclideans_packed(rows, packed_columns))


def _convert_to_float(values: np.ndarray) -> np.ndarray:
    """Prevent integer overflow. Float32 and float64 `values` are returned unchanged."""
    return values.astype(np.result_type(values, np.float32), copy=False)


def _compute_squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _convert_overlaps_to_distances(
    overlaps: np.ndarray, totals: np.ndarray, query: np.ndarray, gallery: np.ndarray
) -> np.ndarray:
    """1 − `overlaps` / `totals`. A zero vector is at distance 0 from another zero vector, and at 1 from any other."""
    if not query.any():
        return gallery.any(axis=1).astype(float)
    return 1 - overlaps / np.where(totals > 0, totals, 1)
