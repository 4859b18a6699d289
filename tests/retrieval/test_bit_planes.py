import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from landsight.retrieval.bit_planes import BitPlanes, transpose_bits
from landsight.retrieval.linear_hash import CODE_BIT_COUNT

BIT_DENSITIES = st.sampled_from([0, 0.02, 0.4, 0.5, 0.6, 0.98, 1])


@settings(max_examples=150)
@given(st.integers(1, 300), st.integers(1, 320), BIT_DENSITIES, BIT_DENSITIES, st.integers(0, 99))
def test_find_nearest_matches_brute_force_search(code_count, result_count, code_density, query_density, seed):
    rng = np.random.default_rng(seed)
    codes = rng.random((code_count, CODE_BIT_COUNT)) < code_density
    query = rng.random(CODE_BIT_COUNT) < query_density
    valid_mask = rng.random(code_count) < 0.9
    planes = BitPlanes([transpose_bits(np.packbits(codes, axis=1), CODE_BIT_COUNT)], np.packbits(valid_mask))

    positions, distances = planes.find_nearest(np.packbits(query), result_count)

    all_distances = (codes != query).sum(axis=1)
    order = np.argsort(all_distances, kind="stable")
    expected_positions = order[valid_mask[order]][:result_count]
    assert positions.tolist() == expected_positions.tolist()
    assert distances.tolist() == all_distances[expected_positions].tolist()
    assert np.array_equal(planes.get_code_bits(positions).T, codes[expected_positions])
