import numpy as np
import pytest

from landsight.errors import LandsightError
from landsight.evaluation.spectral_hashing import SpectralHash
from landsight.features.distances import compute_hamming_distances


def test_fit_assigns_more_bits_to_the_longer_axis():
    training_points = np.array([(x, y, 5) for x in np.linspace(0, 7, 15) for y in np.linspace(0, 2, 5)])
    query_points = np.array([[0.5, 0.5, 5], [3, 1.5, 5], [6.5, 0.5, 5]])
    # In ascending order of frequency: harmonics 1, 2 and 3 of x, then harmonic 1 of y.
    bits = np.unpackbits(SpectralHash.fit(training_points, 4).encode(query_points), axis=1)[:, :4]
    assert bits.tolist() == [[1, 1, 1, 1], [1, 0, 0, 0], [0, 1, 0, 1]]


@pytest.mark.parametrize("bit_count", [32, 100, 192])
def test_encode_preserves_nearest_neighbors_and_ignores_training_order(bit_count):
    rng = np.random.default_rng(0)
    vectors = rng.integers(0, 8, (60, 192), dtype=np.uint8)
    spectral_hash = SpectralHash.fit(vectors, bit_count)
    codes = spectral_hash.encode(vectors)
    assert codes.shape == (60, -(-bit_count // 8))
    assert np.array_equal(codes, SpectralHash.fit(vectors[::-1], bit_count).encode(vectors))
    queries = vectors + rng.normal(0, 0.2, vectors.shape)
    nearest_indices = [compute_hamming_distances(spectral_hash.encode(query), codes).argmin() for query in queries]
    assert nearest_indices == list(range(60))


@pytest.mark.parametrize("vector_count", [0, 1, 5])
def test_fit_rejects_fewer_than_two_distinct_vectors(vector_count):
    with pytest.raises(LandsightError, match="identical descriptors"):
        SpectralHash.fit(np.ones((vector_count, 8)), 32)
