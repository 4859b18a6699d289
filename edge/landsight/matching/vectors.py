"""Array operations shared by the matchers: normalization, whitening, int8 quantization and ranking."""

from __future__ import annotations

from dataclasses import dataclass

import numkong
import numpy as np


def l2_normalize(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + np.float32(1e-9))


@dataclass(frozen=True)
class Whitening:
    mean: np.ndarray
    axes: np.ndarray

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """Center, project and L2-normalize."""
        return l2_normalize((vectors - self.mean) @ self.axes)


def get_quantized_fields(length: int) -> list[tuple]:
    """The structured-type fields that hold the result of `quantize_int8` for one vector."""
    return [("vector", np.int8, length), ("scale", np.float32)]


def quantize_int8(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the int8 vectors and, for each, the scale by which it is multiplied to dequantize it."""
    scales = np.abs(vectors).max(-1) / np.float32(127) + np.float32(1e-12)
    return np.rint(vectors / scales[..., None]).astype(np.int8), scales


def compute_cosine_similarities(query: np.ndarray, quantized_vectors: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Compare the unit vector `query` with unit vectors that `quantize_int8` has quantized."""
    quantized_query, query_scale = quantize_int8(query)
    products = numkong.dots_packed(quantized_vectors, numkong.dots_pack(quantized_query[None], dtype="int8"))
    return np.asarray(products)[:, 0].astype(np.float32) * (scales * query_scale)


def find_top_indices(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` highest `values`, highest first."""
    indices = np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
    return indices[np.argsort(-values[indices], kind="stable")]


def compute_competitor_maxima(values: np.ndarray, floor: float | np.ndarray) -> np.ndarray:
    """For each candidate along the first axis, the maximum of `floor` and the other candidates' values."""
    if len(values) == 1:
        return np.full_like(values, floor)
    second, first = np.sort(values, axis=0)[-2:]
    return np.maximum(np.where(values == first, second, first), floor)
