import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays

from landsight.features import distances
from landsight.features.keypoints import Keypoints
from landsight.features.ratio_test import compute_match_fractions

EXAMPLE_GALLERY = np.array([[1, 3, 0], [3, 0, 2], [0, 0, 0]], np.uint8)
# The distances from the first row of EXAMPLE_GALLERY, by function.
EXPECTED_DISTANCES = {
    distances.compute_l1_distances: [0, 7, 4],
    distances.compute_l2_distances: [0, 17**0.5, 10**0.5],
    distances.compute_intersection_distances: [0, 1 - 1 / 4, 1],
    distances.compute_tanimoto_distances: [0, 1 - 3 / 20, 1],
    distances.compute_hamming_distances: [0, 4, 3],
}

parametrize_distance_functions = pytest.mark.parametrize("compute_distances", list(EXPECTED_DISTANCES))


@parametrize_distance_functions
def test_distances_equal_the_worked_example(compute_distances):
    expected = EXPECTED_DISTANCES[compute_distances]
    assert compute_distances(EXAMPLE_GALLERY[0], EXAMPLE_GALLERY) == pytest.approx(expected)


@parametrize_distance_functions
@settings(max_examples=20)
@given(arrays(np.uint8, (4, 24)))
def test_distance_matrix_is_symmetric_and_nonnegative_with_zero_diagonal(compute_distances, vectors):
    matrix = np.array([compute_distances(vector, vectors) for vector in vectors])
    assert np.allclose(matrix, matrix.T)
    assert np.allclose(matrix.diagonal(), 0)
    assert matrix.min() >= 0


@parametrize_distance_functions
def test_distances_to_an_empty_gallery_are_empty(compute_distances):
    assert compute_distances(np.ones(8, np.uint8), np.empty((0, 8), np.uint8)).shape == (0,)


@pytest.mark.parametrize(("dtype", "length"), [(np.uint8, 32), (np.int8, 65), (np.int8, 384), (np.float32, 64)])
def test_match_fraction_equals_the_ratio_test_on_opencv_matches(dtype, length):
    rng = np.random.default_rng(0)
    reference_descriptors = rng.integers(-128, 128, (200, length)).astype(dtype)
    query_descriptors = rng.integers(-128, 128, (600, length)).astype(dtype)
    is_copied = rng.random(reference_descriptors.shape) < rng.random((200, 1))
    query_descriptors[::3] = np.where(is_copied, reference_descriptors, query_descriptors[::3])
    norm, opencv_dtype = (cv2.NORM_HAMMING, np.uint8) if dtype is np.uint8 else (cv2.NORM_L2, np.float32)
    neighbors = cv2.BFMatcher(norm).knnMatch(
        query_descriptors.astype(opencv_dtype), reference_descriptors.astype(opencv_dtype), k=2
    )
    expected_fraction = np.mean([first.distance < 0.6 * second.distance for first, second in neighbors])

    query, reference, single_keypoint, no_keypoints = (
        Keypoints(np.zeros((len(descriptors), 2)), descriptors)
        for descriptors in (query_descriptors, *(reference_descriptors[:count] for count in (200, 1, 0)))
    )
    assert 0 < expected_fraction < 1 / 3
    fractions = compute_match_fractions(query, [reference, single_keypoint, no_keypoints], 0.6)
    assert fractions.tolist() == [expected_fraction, 0, 0]
    assert compute_match_fractions(no_keypoints, [query], 0.6).tolist() == [0]
