"""Geometric verification of ORB keypoint matches.

Query keypoints are extracted upright and at one scale. To compensate, a reference image is extracted at several
pyramid levels, each with a scale and a rotation. Points are complex numbers x + iy in frame pixels, so that scaling
and rotating are one multiplication.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from landsight.features import orb
from landsight.features.distances import compute_pairwise_distances
from landsight.features.keypoints import Keypoints
from landsight.frames.image import FRAME_LONG_SIDE, Image, convert_to_gray, scale_to_long_side
from landsight.matching.protocol import Signals
from landsight.matching.signals import Signal
from landsight.matching.vectors import compute_competitor_maxima


class _PyramidLevel(NamedTuple):
    long_side: int
    rotation_degrees: int
    keypoint_weight: int
    """The level's fraction of the keypoints is proportional to this."""


_PYRAMID = (
    _PyramidLevel(400, 0, 5),
    _PyramidLevel(310, 0, 4),
    _PyramidLevel(240, 0, 4),
    _PyramidLevel(185, 0, 3),
    _PyramidLevel(140, 0, 2),
    _PyramidLevel(105, 0, 1),
    _PyramidLevel(240, 17, 2),
    _PyramidLevel(240, -17, 2),
)
_QUERY_TO_REFERENCE_FACTORS = np.array(
    [FRAME_LONG_SIDE / level.long_side * np.exp(1j * np.radians(level.rotation_degrees)) for level in _PYRAMID],
    np.complex64,
)
_KEYPOINT_DTYPE = np.dtype([("descriptor", np.uint8, orb.DESCRIPTOR_BYTES), ("xy", np.uint8, 2), ("level", np.uint8)])
_NO_POINTS = np.empty(0, np.complex64)

_QUERY_KEYPOINT_COUNT = 400
_MIN_MATCH_COUNT = 4
_MAX_MATCH_COUNT = 80
_MIN_PAIR_DISTANCE_PIXELS = 7
_PAIR_RELATIVE_TOLERANCE = 0.25
_PAIR_TOLERANCE_PIXELS = 2.5
_LEVEL_RELATIVE_TOLERANCE = 0.25
_INLIER_TOLERANCE_PIXELS = 5
_INLIER_CELL_PIXELS = 10
_SHARED_BACKGROUND_CONSISTENCY = 22

# Hamming distances between descriptors.
_EXCLUSIVE_MATCH_BITS = 40
_EXCLUSIVE_MARGIN_BITS = 20
_SHARED_MATCH_BITS = 46
_NO_MATCH_BITS = 128


@dataclass(frozen=True)
class GeometricMatch:
    query_points: np.ndarray
    """The inliers, parallel to `reference_points`."""
    reference_points: np.ndarray
    inlier_count: int
    """Inliers in the same grid cell count once."""
    pairwise_consistency: float
    """The square root of the number of ordered pairs of matches that are consistent with each other."""
    nearest_distances: np.ndarray
    """For each query keypoint, the Hamming distance to the nearest reference descriptor."""


def extract_query_keypoints(frame: Image) -> Keypoints:
    return orb.extract_upright_keypoints(convert_to_gray(frame), _QUERY_KEYPOINT_COUNT)


def extract_reference_keypoints(image: Image, max_count: int) -> np.ndarray:
    """A structured array of the keypoints of all pyramid levels, whose bytes are the stored form."""
    gray = convert_to_gray(image)
    total_weight = sum(level.keypoint_weight for level in _PYRAMID)
    records_by_level = []
    for level_index, (long_side, degrees, weight) in enumerate(_PYRAMID):
        level_image = scale_to_long_side(gray, long_side)
        height, width = level_image.shape
        rotation = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        rotated = (
            cv2.warpAffine(level_image, rotation, (width, height), borderMode=cv2.BORDER_REPLICATE)
            if degrees
            else level_image
        )
        keypoints = orb.extract_upright_keypoints(rotated, max_count * weight // total_weight)
        inverse = cv2.invertAffineTransform(rotation)
        xy = keypoints.xy @ inverse[:, :2].T + inverse[:, 2]
        records = np.zeros(len(xy), _KEYPOINT_DTYPE)
        records["descriptor"], records["level"] = keypoints.descriptors, level_index
        records["xy"] = np.rint(xy * (FRAME_LONG_SIDE / long_side)).clip(0, FRAME_LONG_SIDE)
        records_by_level.append(records[((xy > 0) & (xy < (width, height))).all(1)])
    return np.concatenate(records_by_level)


def unpack_reference_keypoints(content: bytes, offset: int = 0) -> np.ndarray:
    return np.frombuffer(content, _KEYPOINT_DTYPE, offset=offset)


def verify_keypoints(query: Keypoints, reference: np.ndarray) -> GeometricMatch:
    """Match the descriptors, keep the largest pairwise-consistent set, and fit an affine transform by RANSAC."""
    if min(len(query), len(reference)) < _MIN_MATCH_COUNT:
        return GeometricMatch(_NO_POINTS, _NO_POINTS, 0, 0, np.full(len(query), _NO_MATCH_BITS))
    distances = compute_pairwise_distances(query.descriptors, reference["descriptor"])
    nearest_indices = distances.argmin(1)
    nearest_distances = distances[np.arange(len(nearest_indices)), nearest_indices]
    # Mutual nearest neighbors only: many matches to one reference keypoint would fit a degenerate transform.
    ranking = np.argsort(nearest_distances, kind="stable")
    ranking = ranking[distances.min(0)[nearest_indices[ranking]] == nearest_distances[ranking]][:_MAX_MATCH_COUNT]
    matches = reference[nearest_indices[ranking]]
    query_points, reference_points = _convert_to_complex(query.xy[ranking]), _convert_to_complex(matches["xy"])
    factors = _QUERY_TO_REFERENCE_FACTORS[matches["level"]]

    # Two matches are consistent if the segment between them is scaled and rotated as their pyramid levels predict.
    segments = query_points[:, None] - query_points
    lengths, scales = np.abs(segments), np.abs(factors)
    errors = np.abs(reference_points[:, None] - reference_points - segments * (factors[:, None] + factors) / 2)
    similar_levels = np.abs(factors[:, None] - factors) < _LEVEL_RELATIVE_TOLERANCE * (scales[:, None] + scales)
    consistent_pairs = (
        (errors < _PAIR_RELATIVE_TOLERANCE * lengths * scales + _PAIR_TOLERANCE_PIXELS)
        & (lengths > _MIN_PAIR_DISTANCE_PIXELS)
        & similar_levels
    )
    seed_index = consistent_pairs.sum(1).argmax()
    consensus_mask = consistent_pairs[seed_index]
    if np.count_nonzero(consensus_mask) < _MIN_MATCH_COUNT:
        return GeometricMatch(_NO_POINTS, _NO_POINTS, 0, 0, nearest_distances)
    consistency = float(np.count_nonzero(consistent_pairs[consensus_mask][:, consensus_mask])) ** 0.5

    query_points, reference_points = query_points[consensus_mask], reference_points[consensus_mask]
    _, inlier_flags = cv2.estimateAffine2D(
        query_points.view(np.float32).reshape(-1, 2),
        reference_points.view(np.float32).reshape(-1, 2),
        ransacReprojThreshold=_INLIER_TOLERANCE_PIXELS * float(scales[seed_index]),
        maxIters=40,
        refineIters=0,
    )
    inlier_mask = inlier_flags.ravel() > 0
    query_points, reference_points = query_points[inlier_mask], reference_points[inlier_mask]
    inlier_count = len(set(np.round(query_points / _INLIER_CELL_PIXELS).tolist()))
    return GeometricMatch(query_points, reference_points, inlier_count, consistency, nearest_distances)


def _convert_to_complex(xy: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[:, 0]


def compute_keypoint_signals(matches_by_candidate: Sequence[Collection[GeometricMatch]]) -> Signals:
    """Each candidate has one match per verified photo. At least one candidate must have a match."""
    inlier_counts = np.array(
        [max((match.inlier_count for match in matches), default=0) for matches in matches_by_candidate]
    )
    consistencies = np.array(
        [max((match.pairwise_consistency for match in matches), default=0) for matches in matches_by_candidate]
    )
    keypoint_count = next(len(match.nearest_distances) for matches in matches_by_candidate for match in matches)
    unmatched = np.full(keypoint_count, _NO_MATCH_BITS)
    distances = np.array(
        [np.min([unmatched, *(match.nearest_distances for match in matches)], 0) for matches in matches_by_candidate]
    )
    competitor_distances = -compute_competitor_maxima(-distances, -_NO_MATCH_BITS)
    exclusive_mask = (distances < _EXCLUSIVE_MATCH_BITS) & (distances + _EXCLUSIVE_MARGIN_BITS < competitor_distances)
    # Values below the lower bounds arise by chance, and values above the upper bounds add no information.
    return {
        Signal.INLIER_COUNT: np.log(inlier_counts.clip(4, 16)),
        Signal.PAIRWISE_CONSISTENCY: np.log(consistencies.clip(4, 50)),
        Signal.EXCLUSIVE_KEYPOINT_COUNT: np.log1p(np.count_nonzero(exclusive_mask, axis=1)),
    }


def has_shared_background(matches_by_candidate: Sequence[Collection[GeometricMatch]]) -> bool:
    """Whether more than one candidate matches the query closely."""
    close_candidate_count = sum(
        any(match.pairwise_consistency > _SHARED_BACKGROUND_CONSISTENCY for match in matches)
        for matches in matches_by_candidate
    )
    return close_candidate_count > 1


def select_foreground_keypoints(query: Keypoints, references_by_candidate: Sequence[np.ndarray]) -> Keypoints:
    """The keypoints of `query` that match the reference keypoints of at most one candidate."""
    match_masks = [
        compute_pairwise_distances(query.descriptors, reference["descriptor"]).min(1, initial=_NO_MATCH_BITS)
        < _SHARED_MATCH_BITS
        for reference in references_by_candidate
    ]
    foreground_mask = np.sum(match_masks, 0) < 2
    return Keypoints(query.xy[foreground_mask], query.descriptors[foreground_mask])
