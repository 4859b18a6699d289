import numpy as np
import pytest

from landsight.features.networks.spec import MAX_PATCH_COUNT
from landsight.matching.patch_verification import (
    compare_patches,
    compute_foreground_map,
    get_patch_fields,
    pack_patches,
    select_roi,
)
from landsight.matching.signals import Signal
from landsight.matching.vectors import l2_normalize

LENGTH = 192


def create_grid(seed, row_count=8, column_count=10):
    return l2_normalize(np.random.default_rng(seed).standard_normal((row_count, column_count, LENGTH), np.float32))


def compare_grids(query, *grids_by_candidate):
    records = [[(grid.shape[1], pack_patches(grid)) for grid in grids] for grids in grids_by_candidate]
    return compare_patches(query, np.array(records, get_patch_fields(LENGTH)))


QUERY = create_grid(0)


def test_pack_patches_stores_two_bits_per_component_and_repeats_the_last_patch():
    patches = np.array([[[-2, -0.5, 0.5, 2], [2, 0.5, -0.5, -2]]]) / 2
    assert pack_patches(patches).tolist() == [[0b11_10_01_00]] + [[0b00_01_10_11]] * (MAX_PATCH_COUNT - 1)


def test_identical_grid_scores_near_one_and_unrelated_grid_near_zero():
    signals = compare_grids(QUERY, [QUERY], [create_grid(1)]).signals
    assert signals[Signal.MUTUAL_MATCH_FRACTION][0] == 1
    for signal in (Signal.LAYOUT_SCORE, Signal.CENTRAL_LAYOUT_SCORE, Signal.COVERAGE, Signal.WORST_COVERAGE):
        assert signals[signal][0] == pytest.approx(1, abs=0.06), signal
        assert signals[signal][1] < 0.25, signal
    assert signals[Signal.LAYOUT_MARGIN] == pytest.approx([0.55**0.5, 0], abs=0.02)
    assert signals[Signal.EXCLUSIVE_COVERAGE] == pytest.approx([0.45**0.5, 0], abs=0.02)


def test_shuffled_grid_has_full_coverage_but_low_neighbor_consistency():
    shuffled = np.random.default_rng(0).permutation(QUERY.reshape(-1, LENGTH)).reshape(QUERY.shape)
    signals = compare_grids(QUERY, [QUERY], [shuffled]).signals
    assert signals[Signal.COVERAGE][1] == pytest.approx(signals[Signal.COVERAGE][0])
    assert signals[Signal.NEIGHBOR_CONSISTENCY][0] > 0.9
    assert signals[Signal.NEIGHBOR_CONSISTENCY][1] < 0.2


@pytest.mark.parametrize(("top", "left", "row_count", "column_count"), [(0, 0, 8, 5), (2, 3, 6, 7), (1, 4, 5, 4)])
def test_cropped_grid_covers_exactly_its_region_with_consistent_neighbors(top, left, row_count, column_count):
    region = np.s_[top : top + row_count, left : left + column_count]
    expected_mask = np.zeros(QUERY.shape[:2], bool)
    expected_mask[region] = True
    comparison = compare_grids(QUERY, [QUERY[region]])
    assert np.array_equal(comparison.coverage_maps[0] > 0.6, expected_mask)
    assert comparison.signals[Signal.MUTUAL_MATCH_FRACTION] == pytest.approx(expected_mask.mean())
    assert comparison.best_layout_scores == pytest.approx(expected_mask.mean(), rel=0.06)


def test_central_layout_score_prefers_a_match_in_the_center():
    signals = compare_grids(QUERY, [QUERY[2:6, 3:7]], [QUERY[4:, 6:]]).signals
    assert signals[Signal.LAYOUT_SCORE][0] == pytest.approx(signals[Signal.LAYOUT_SCORE][1], rel=0.05)
    assert signals[Signal.CENTRAL_LAYOUT_SCORE][0] > 1.3 * signals[Signal.CENTRAL_LAYOUT_SCORE][1]


def test_equal_candidates_have_no_margin_and_no_exclusive_coverage():
    signals = compare_grids(QUERY, [QUERY], [QUERY]).signals
    assert signals[Signal.LAYOUT_MARGIN] == pytest.approx([0, 0], abs=1e-3)
    assert signals[Signal.EXCLUSIVE_COVERAGE].tolist() == [0, 0]


def test_best_augmentation_is_the_one_with_the_highest_layout_score():
    comparison = compare_grids(QUERY, [create_grid(1), QUERY[:4], QUERY], [QUERY[:2], QUERY[:6], create_grid(2)])
    assert comparison.best_augmentation_indices.tolist() == [2, 1]


def test_foreground_map_is_low_only_where_two_candidates_match():
    coverage_maps = np.array([[[0.9, 0.9, 0.1]], [[0.8, 0.2, 0.1]], [[0.1, 0.1, 0.1]]])
    assert compute_foreground_map(coverage_maps).tolist() == [[-0.8, -0.2, -0.1]]


@pytest.mark.parametrize(
    ("salient_region", "expected_roi"),
    [
        (np.s_[:2, :2], (0.55, 0, 0)),
        (np.s_[:2, -2:], (0.55, 1, 0)),
        (np.s_[-2:, 4:6], (0.55, 0.5, 1)),
        (np.s_[3:5, 5:7], (0.55, 0.7, 0.5)),
        (np.s_[::7, ::9], (0.7, 0.5, 0.4)),
        (np.s_[:, :], (0.7, 0.5, 0.4)),
    ],
)
def test_select_roi_centers_on_a_compact_region_and_else_on_the_frame(salient_region, expected_roi):
    saliency_map = np.zeros((8, 10))
    saliency_map[salient_region] = 1
    assert select_roi(saliency_map) == expected_roi
