import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsight.matching.vectors import (
    Whitening,
    compute_competitor_maxima,
    compute_cosine_similarities,
    find_top_indices,
    l2_normalize,
    quantize_int8,
)

value_arrays = st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=6).map(np.array)


@pytest.mark.parametrize(
    ("vectors", "expected"), [([3, 4], [0.6, 0.8]), ([0, 0], [0, 0]), ([[0, 2], [-5, 0]], [[0, 1], [-1, 0]])]
)
def test_l2_normalize_scales_the_last_axis_to_unit_length(vectors, expected):
    normalized = l2_normalize(np.array(vectors, np.float32))
    assert normalized.dtype == np.float32
    assert normalized == pytest.approx(np.array(expected))


def test_whitening_centers_projects_and_normalizes():
    whitening = Whitening(mean=np.array([1, 1, 1]), axes=np.array([[3, 0], [0, 2], [0, 0]]))
    assert whitening.apply(np.array([2, 3, 9])) == pytest.approx([0.6, 0.8])


def test_quantize_int8_maps_each_largest_magnitude_to_127():
    quantized, scales = quantize_int8(np.array([[0.6, -0.8], [0.1, 0], [0, 0]], np.float32))
    assert quantized.tolist() == [[95, -127], [127, 0], [0, 0]]
    assert scales == pytest.approx([0.8 / 127, 0.1 / 127, 0], abs=1e-8)


@given(st.integers(0, 1000), st.sampled_from([64, 100, 384]))
def test_quantized_cosine_similarities_approximate_the_exact_ones(seed, length):
    vectors = l2_normalize(np.random.default_rng(seed).standard_normal((9, length), np.float32))
    similarities = compute_cosine_similarities(vectors[0], *quantize_int8(vectors))
    assert similarities == pytest.approx(vectors @ vectors[0], abs=0.01)


@given(value_arrays, st.integers(1, 8))
def test_find_top_indices_returns_the_highest_values_in_descending_order(values, count):
    indices = find_top_indices(values, count)
    assert values[indices].tolist() == sorted(values, reverse=True)[:count]
    assert len(set(indices)) == len(indices)


@given(value_arrays)
def test_competitor_maxima_equal_the_maximum_of_the_floor_and_the_other_values(values):
    expected = [max([-5, *np.delete(values, index)]) for index in range(len(values))]
    assert compute_competitor_maxima(values, -5).tolist() == expected
