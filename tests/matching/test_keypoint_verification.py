import math

import cv2
import numpy as np
import pytest

from landsight.features.keypoints import Keypoints
from landsight.matching.keypoint_verification import (
    GeometricMatch,
    compute_keypoint_signals,
    extract_query_keypoints,
    extract_reference_keypoints,
    has_shared_background,
    select_foreground_keypoints,
    unpack_reference_keypoints,
    verify_keypoints,
)
from landsight.matching.signals import Signal
from support.synthetic_images import draw_triangles

UNIT_SCALE_LEVEL = 2
GRID_XY = np.array([(x, y) for x in range(20, 140, 30) for y in range(20, 140, 30)], np.float32)
DESCRIPTORS = np.random.default_rng(0).integers(0, 256, (len(GRID_XY), 32), np.uint8)
GRID_KEYPOINTS = Keypoints(GRID_XY, DESCRIPTORS)


def create_reference(xy, descriptors=DESCRIPTORS, level=UNIT_SCALE_LEVEL):
    """Reference keypoints from their stored form: the descriptor, x, y and the pyramid level."""
    return unpack_reference_keypoints(np.column_stack([descriptors, xy, [level] * len(xy)]).astype(np.uint8).tobytes())


def create_match(inlier_count=0, consistency=0, distances=(128,)):
    return GeometricMatch(np.empty(0), np.empty(0), inlier_count, consistency, np.array(distances))


@pytest.mark.parametrize(
    ("scale", "degrees", "shift"),
    [(1, 0, 0), (1, 0, 25 - 10j), (1.6, 0, 0), (0.6, 0, 10), (1, 17, 0), (1, -17, 5j), (1.15, 8, -12)],
)
def test_verify_keypoints_recovers_a_known_similarity_transform(scale, degrees, shift):
    image, center = draw_triangles(1), 120 + 80j
    transform = cv2.getRotationMatrix2D((120, 80), degrees, scale)
    transform[:, 2] += (shift.real, shift.imag)
    query = extract_query_keypoints(cv2.warpAffine(image, transform, (240, 160)))
    match = verify_keypoints(query, extract_reference_keypoints(image, 1300))
    expected_points = (match.reference_points - center) * scale * np.exp(-1j * np.radians(degrees)) + center + shift
    assert match.inlier_count >= 16
    assert np.median(np.abs(match.query_points - expected_points)) < 2


@pytest.mark.parametrize("seed", range(2, 6))
def test_verify_keypoints_finds_few_inliers_in_an_unrelated_image(seed):
    reference = extract_reference_keypoints(draw_triangles(1), 1300)
    assert verify_keypoints(extract_query_keypoints(draw_triangles(seed)), reference).inlier_count <= 7


def test_verify_keypoints_drops_outliers_and_the_seed_match():
    reference_xy = GRID_XY + np.array([40, 10])
    reference_xy[:3] = [(230, 235), (2, 230), (235, 2)]
    match = verify_keypoints(GRID_KEYPOINTS, create_reference(reference_xy))
    assert (match.reference_points - match.query_points).tolist() == [40 + 10j] * 12
    assert match.inlier_count == 12
    assert match.pairwise_consistency == pytest.approx(math.sqrt(12 * 11))
    assert not match.nearest_distances.any()


@pytest.mark.parametrize(("level", "inlier_count"), [(UNIT_SCALE_LEVEL, 0), (4, 15)])
def test_verify_keypoints_accepts_a_scale_only_at_the_matching_pyramid_level(level, inlier_count):
    reference = create_reference(np.rint(GRID_XY * 240 / 140), level=level)
    assert verify_keypoints(GRID_KEYPOINTS, reference).inlier_count == inlier_count


def test_verify_keypoints_counts_inliers_in_one_cell_once():
    xy = np.concatenate([GRID_XY[::2], GRID_XY[::2] + 1])
    match = verify_keypoints(Keypoints(xy, DESCRIPTORS), create_reference(xy))
    assert (len(match.query_points), match.inlier_count) == (14, 7)


def test_verify_keypoints_ignores_matches_that_are_not_mutual():
    near_duplicates = DESCRIPTORS.copy()
    near_duplicates[:, 0] ^= 1
    query = Keypoints(np.concatenate([GRID_XY, GRID_XY + 1]), np.concatenate([DESCRIPTORS, near_duplicates]))
    match = verify_keypoints(query, create_reference(GRID_XY))
    assert match.query_points.tolist() == match.reference_points.tolist()
    assert match.inlier_count == 15


@pytest.mark.parametrize(("query_count", "reference_count"), [(0, 16), (3, 16), (16, 3), (16, 0)])
def test_verify_keypoints_returns_no_match_for_fewer_than_four_keypoints(query_count, reference_count):
    query = Keypoints(GRID_XY[:query_count], DESCRIPTORS[:query_count])
    match = verify_keypoints(query, create_reference(GRID_XY)[:reference_count])
    assert (match.inlier_count, match.nearest_distances.tolist()) == (0, [128] * query_count)


def test_reference_keypoints_survive_packing_at_an_offset():
    keypoints = extract_reference_keypoints(draw_triangles(1), 200)
    assert 100 < len(keypoints) <= 200
    assert np.array_equal(unpack_reference_keypoints(b"header" + keypoints.tobytes(), 6), keypoints)


def test_keypoint_signals_clip_the_best_match_of_each_candidate():
    signals = compute_keypoint_signals([[create_match(5, 30), create_match(9, 20)], [create_match(99, 99)], []])
    assert np.exp(signals[Signal.INLIER_COUNT]) == pytest.approx([9, 16, 4])
    assert np.exp(signals[Signal.PAIRWISE_CONSISTENCY]) == pytest.approx([30, 50, 4])


def test_exclusive_keypoint_count_requires_a_close_match_and_a_margin_over_competitors():
    matches = [[create_match(distances=[10, 10, 39, 40, 90])], [create_match(distances=[31, 30, 128, 128, 5])]]
    assert np.expm1(compute_keypoint_signals(matches)[Signal.EXCLUSIVE_KEYPOINT_COUNT]) == pytest.approx([2, 1])


@pytest.mark.parametrize(
    ("consistencies", "expected"), [([[23], [5, 23]], True), ([[23], [22]], False), ([[40, 40], []], False)]
)
def test_has_shared_background_requires_two_closely_matching_candidates(consistencies, expected):
    matches = [[create_match(consistency=value) for value in values] for values in consistencies]
    assert has_shared_background(matches) == expected


def test_select_foreground_keypoints_drops_those_that_two_candidates_share():
    reference = create_reference(GRID_XY)
    foreground = select_foreground_keypoints(GRID_KEYPOINTS, [reference[:8], reference[5:12], reference[:0]])
    assert np.array_equal(foreground.xy, np.delete(GRID_XY, [5, 6, 7], axis=0))
