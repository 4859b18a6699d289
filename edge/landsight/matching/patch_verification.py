"""Spatial verification of a network's patch descriptors: mutual nearest neighbors whose adjacency is preserved."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from landsight.features.networks.spec import MAX_PATCH_COUNT
from landsight.matching.protocol import Signals
from landsight.matching.signals import Signal
from landsight.matching.vectors import compute_competitor_maxima

# Two bits per component, with the optimal thresholds and levels for a normal distribution (Max, 1960).
_QUANTIZER_THRESHOLDS = np.array([-0.9816, 0, 0.9816], np.float32)
_QUANTIZER_LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32) / np.float32(0.88)
_BIT_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_DEQUANTIZATION_TABLE = _QUANTIZER_LEVELS[np.arange(256)[:, None] >> _BIT_SHIFTS & 3]

# A grid position is one integer, row × _ROW_STRIDE + column, so that a displacement is one subtraction.
_ROW_STRIDE = 128
_NO_POSITION = 2**24
_NEIGHBOR_OFFSETS = np.array([(y, x) for y in range(-2, 3) for x in range(-2, 3) if 0 < y**2 + x**2 < 8])
_DISPLACEMENT_TABLE_STRIDE = 2**14
_SATURATING_NEIGHBOR_COUNT = 8

_CHANCE_SIMILARITY = 0.45
_EXCLUSIVE_MARGIN = 0.1
_WORST_PATCH_COUNT = 12

_MAX_COMPACT_DEVIATION = 0.19
_COMPACT_ROI_FRACTION = 0.55
_CENTRAL_ROI = 0.7, 0.5, 0.4


@dataclass(frozen=True)
class PatchComparison:
    """The first axis of each array is the candidate."""

    signals: Signals
    best_augmentation_indices: np.ndarray
    """Which of the candidate's compared augmentations has the highest layout score."""
    best_layout_scores: np.ndarray
    """That score, from 0 to 1."""
    coverage_maps: np.ndarray
    """For each patch in the query's grid, its highest similarity to a patch of the candidate."""


def get_patch_fields(descriptor_length: int) -> list[tuple]:
    """The structured-type fields that hold a grid's width and the result of `pack_patches`."""
    return [("column_count", np.uint8), ("patches", np.uint8, (MAX_PATCH_COUNT, descriptor_length // 4))]


def pack_patches(patch_descriptors: np.ndarray) -> np.ndarray:
    """Quantize a grid of unit vectors. The last is repeated up to MAX_PATCH_COUNT; `argmax` never selects a repeat."""
    length = patch_descriptors.shape[-1]
    flat = patch_descriptors.reshape(-1, length)
    levels = np.searchsorted(_QUANTIZER_THRESHOLDS, flat * length**0.5).astype(np.uint8).reshape(len(flat), -1, 4)
    return np.pad((levels << _BIT_SHIFTS).sum(2, dtype=np.uint8), ((0, MAX_PATCH_COUNT - len(flat)), (0, 0)), "edge")


def compare_patches(query: np.ndarray, references: np.ndarray) -> PatchComparison:
    """Compare the grid `query` with `references`, candidates × augmentations records that have the patch fields."""
    row_count, column_count, length = query.shape
    reference_patches = _DEQUANTIZATION_TABLE.take(references["patches"], axis=0).reshape(
        references.size, MAX_PATCH_COUNT, length
    )
    similarities = (query.reshape(-1, length) / np.float32(length**0.5)) @ reference_patches.transpose(0, 2, 1)
    nearest_indices = similarities.argmax(2)
    reference_indices = np.arange(references.size)[:, None]
    best_similarities = similarities[reference_indices, np.arange(row_count * column_count), nearest_indices]
    mutual_mask = similarities.max(1)[reference_indices, nearest_indices] == best_similarities
    consistencies = _compute_neighbor_consistencies(
        nearest_indices, mutual_mask, references["column_count"].reshape(-1, 1), row_count, column_count
    )

    best_similarities, mutual_mask, consistencies = (
        array.reshape(*references.shape, -1) for array in (best_similarities, mutual_mask, consistencies)
    )
    anchor_weights = consistencies * mutual_mask
    patch_scores = anchor_weights * best_similarities
    coverage = best_similarities.max(1)
    competitor_coverage = compute_competitor_maxima(coverage, _CHANCE_SIMILARITY)
    margins = (best_similarities - competitor_coverage[:, None]).clip(0)
    # One call for all four means: on arrays this small, the overhead of a call exceeds its arithmetic.
    layout_scores, margin_scores, anchor_fractions, mutual_fractions = np.mean(
        [patch_scores, anchor_weights * margins, anchor_weights, mutual_mask], -1
    )
    center_weights = _get_center_weights(row_count, column_count)
    signals = {
        Signal.LAYOUT_SCORE: np.sqrt(layout_scores.mean(1).clip(0)),
        Signal.CENTRAL_LAYOUT_SCORE: np.sqrt((patch_scores.mean(1) @ center_weights).clip(0)),
        Signal.LAYOUT_MARGIN: np.sqrt(margin_scores.max(1)),
        Signal.MUTUAL_MATCH_FRACTION: mutual_fractions.mean(1),
        Signal.NEIGHBOR_CONSISTENCY: (anchor_fractions / (mutual_fractions + 0.06)).mean(1),
        Signal.COVERAGE: coverage.mean(1),
        Signal.WORST_COVERAGE: np.sort(coverage)[:, :_WORST_PATCH_COUNT].mean(1),
        Signal.EXCLUSIVE_COVERAGE: np.sqrt((coverage - competitor_coverage - _EXCLUSIVE_MARGIN).clip(0).mean(1)),
    }
    return PatchComparison(
        signals, layout_scores.argmax(1), layout_scores.max(1), coverage.reshape(-1, row_count, column_count)
    )


def compute_foreground_map(coverage_maps: np.ndarray) -> np.ndarray:
    """High for the patches that at most one candidate covers. Requires two candidates or more."""
    return -np.sort(coverage_maps, axis=0)[-2]


def select_roi(saliency_map: np.ndarray) -> tuple[float, float, float]:
    """The arguments of `crop_window`: around the most salient patches if they are compact, else the center."""
    weights = (saliency_map - saliency_map.mean()).clip(0) ** 2 + 1e-9
    centers, deviations = [], []
    for marginal in (weights.sum(0), weights.sum(1)):
        positions = (np.arange(len(marginal)) + 0.5) / len(marginal)
        centers.append(np.average(positions, weights=marginal))
        deviations.append(np.average((positions - centers[-1]) ** 2, weights=marginal) ** 0.5)
    if np.mean(deviations) > _MAX_COMPACT_DEVIATION:
        return _CENTRAL_ROI
    window_positions = (np.array(centers) - _COMPACT_ROI_FRACTION / 2) / (1 - _COMPACT_ROI_FRACTION)
    x_position, y_position = window_positions.clip(0, 1).round(1).tolist()
    return _COMPACT_ROI_FRACTION, x_position, y_position


def _compute_neighbor_consistencies(
    nearest_indices: np.ndarray,
    mutual_mask: np.ndarray,
    reference_widths: np.ndarray,
    row_count: int,
    column_count: int,
) -> np.ndarray:
    """For each query patch, from 0 to 1, how many of its neighbors have a mutual match at a consistent offset."""
    widths = reference_widths.astype(np.int32)
    positions = (nearest_indices + nearest_indices // widths * (_ROW_STRIDE - widths)).astype(np.int32)
    mutual_positions = np.full((len(positions), row_count * column_count + 1), _NO_POSITION, np.int32)
    np.copyto(mutual_positions[:, :-1], positions, where=mutual_mask)
    table, origins = _get_displacement_table()
    neighbor_positions = mutual_positions.take(_get_neighbor_indices(row_count, column_count), axis=1)
    neighbor_counts = table.take(neighbor_positions - positions[:, None] + origins, mode="clip").sum(1, dtype=np.uint8)
    return np.minimum(neighbor_counts, _SATURATING_NEIGHBOR_COUNT) / np.float32(_SATURATING_NEIGHBOR_COUNT)


@cache
def _get_center_weights(row_count: int, column_count: int) -> np.ndarray:
    """Gaussian weights around the point at which a photographer aims, slightly above the center."""
    y, x = (np.indices((row_count, column_count)).reshape(2, -1) + 0.5) / [[row_count], [column_count]]
    weights = np.exp(-8 * ((y - 0.45) ** 2 + (x - 0.5) ** 2))
    return (weights / weights.sum()).astype(np.float32)


@cache
def _get_neighbor_indices(row_count: int, column_count: int) -> np.ndarray:
    """For each offset and patch, the index of the neighbor, or the patch count if that is outside the grid."""
    rows, columns = np.indices((row_count, column_count)).reshape(2, 1, -1) + _NEIGHBOR_OFFSETS.T[..., None]
    inside_mask = (rows >= 0) & (rows < row_count) & (columns >= 0) & (columns < column_count)
    return np.where(inside_mask, rows * column_count + columns, row_count * column_count)


@cache
def _get_displacement_table() -> tuple[np.ndarray, np.ndarray]:
    """Return a lookup table, and for each neighbor offset in the query the index of its zero displacement.

    An entry is 1 if that displacement in the reference equals the offset, up to a moderate change of scale.
    """
    displacements = np.indices((9, 9)).reshape(2, -1).T - 4
    scaled_offsets = _NEIGHBOR_OFFSETS[:, None, None] * np.array([0.75, 1, 1.3])[:, None]
    errors = np.linalg.norm(displacements[:, None] - scaled_offsets, axis=-1).min(-1)
    stride = _DISPLACEMENT_TABLE_STRIDE
    table = np.zeros((len(_NEIGHBOR_OFFSETS), stride), np.uint8)
    table[:, displacements @ (_ROW_STRIDE, 1) + stride // 2] = (errors < 1.1) & displacements.any(1)
    return table.ravel(), (np.arange(len(_NEIGHBOR_OFFSETS), dtype=np.int32) * stride + stride // 2)[:, None]
