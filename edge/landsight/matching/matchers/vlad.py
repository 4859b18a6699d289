"""Shortlists by a VLAD vector of ORB descriptors, then verifies by ORB keypoints and FCTH. Uses no network."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from landsight import parameters
from landsight.features.distances import compute_pairwise_distances
from landsight.frames.image import Image
from landsight.index.records import PhotoDescriptors
from landsight.matching.color_similarity import COLOR_FIELD, compute_color_similarities, encode_colors
from landsight.matching.gallery import Gallery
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
from landsight.matching.protocol import Evidence, Signals
from landsight.matching.query import QueryFeatures
from landsight.matching.shortlist import Shortlist, build_shortlist
from landsight.matching.signals import Signal, Stage
from landsight.matching.vectors import Whitening, compute_competitor_maxima, find_top_indices, l2_normalize

_FINGERPRINT_PREFIX = "classic-1"
_KEYPOINT_COUNT = 1300
_MAX_CANDIDATE_COUNT = 5
_POOLED_PHOTO_COUNT = 5
_CHANCE_SIMILARITY = 0.02
_CHANCE_COLOR_SIMILARITY = 0.4
_VERIFIED_PHOTO_COUNTS = {Stage.KEYPOINTS: 2, Stage.EXTENDED_KEYPOINTS: 6}
_FOREGROUND_PHOTO_COUNT = 2

_MatchesByRow = dict[int, GeometricMatch]
"""The verified photos of one candidate."""


@dataclass(frozen=True)
class Vocabulary:
    """Visual words for VLAD (Jégou, Douze, Schmid and Pérez, CVPR 2010), which sums the residuals for each word."""

    whitening: Whitening
    words: np.ndarray

    def aggregate_descriptors(self, descriptors: np.ndarray) -> np.ndarray:
        """The unit-length VLAD vector of packed binary `descriptors`."""
        points = self.whitening.apply(np.unpackbits(descriptors, axis=1).astype(np.float32))
        word_indices = self.find_nearest_words(points)
        assignments = (word_indices == np.arange(len(self.words))[:, None]).astype(np.float32)
        residuals = assignments @ (points - self.words[word_indices])
        # Partial normalization per word keeps a repeated pattern, such as windows, from dominating.
        return l2_normalize((residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-6) ** 0.7).ravel())

    def find_nearest_words(self, points: np.ndarray) -> np.ndarray:
        return (points @ self.words.T - (self.words**2).sum(1) / 2).argmax(1)


class VladMatcher:
    """A photo's global descriptor is the sign bits of its VLAD vector, followed by its FCTH descriptor.

    Its local descriptors are its ORB keypoints.
    """

    def __init__(self, profile_name: str) -> None:
        arrays = parameters.load_arrays(profile_name)
        self._vocabulary = Vocabulary(Whitening(arrays["mean"], arrays["axes"]), arrays["words"])
        self.fingerprint = f"{_FINGERPRINT_PREFIX}/{parameters.compute_arrays_checksum(profile_name)}"
        self.global_descriptor_dtype = np.dtype([("signs", np.uint8, arrays["words"].size // 8), COLOR_FIELD])

    def encode_photo(self, image: Image) -> PhotoDescriptors:
        keypoints = extract_reference_keypoints(image, _KEYPOINT_COUNT)
        signs = np.packbits(self._vocabulary.aggregate_descriptors(keypoints["descriptor"]) > 0)
        global_descriptor = np.array((signs, encode_colors(image)), self.global_descriptor_dtype)
        return PhotoDescriptors(global_descriptor.tobytes(), keypoints.tobytes())

    def extract_query_features(self, frame: Image) -> QueryFeatures:
        keypoints = extract_query_keypoints(frame)
        return QueryFeatures(frame, self._vocabulary.aggregate_descriptors(keypoints.descriptors), keypoints=keypoints)

    def compute_similarities(self, query: QueryFeatures, gallery: Gallery) -> np.ndarray:
        vector = query.global_descriptor
        # Binarizing the query at two thresholds weights each bit by -1, 0 or 1, at the cost of two Hamming distances.
        thresholds = np.array([[-0.5], [0.5]]) / len(vector) ** 0.5
        distances = compute_pairwise_distances(gallery.columns["signs"], np.packbits(vector > thresholds, axis=1))
        return 1 - (distances[:, 0] + distances[:, 1]) / len(vector)

    def generate_evidence(
        self, query: QueryFeatures, gallery: Gallery, excluded_rows: np.ndarray
    ) -> Iterator[Evidence]:
        similarities = self.compute_similarities(query, gallery)
        shortlist = build_shortlist(similarities, gallery, excluded_rows, _MAX_CANDIDATE_COUNT)
        if shortlist is None:
            return
        signals = _compute_global_signals(query, shortlist, gallery) | shortlist.compute_size_signals()
        queue = _build_verification_queue(shortlist)
        matches_by_candidate: list[_MatchesByRow] = [{} for _ in shortlist.groups]
        for stage, photo_count in _VERIFIED_PHOTO_COUNTS.items():
            for candidate_index, row in queue[:photo_count]:
                if row not in (matches := matches_by_candidate[candidate_index]):
                    matches[row] = verify_keypoints(query.keypoints, _load_keypoints(gallery, row))
            if has_shared_background([matches.values() for matches in matches_by_candidate]):
                foreground_matches = _verify_foreground(query, shortlist, gallery)
                yield _create_evidence(Stage.SHARED_BACKGROUND, shortlist, foreground_matches, signals)
                return
            yield _create_evidence(stage, shortlist, matches_by_candidate, signals)


def _load_keypoints(gallery: Gallery, row: int) -> np.ndarray:
    return unpack_reference_keypoints(gallery.get_local_descriptors(row))


def _compute_global_signals(query: QueryFeatures, shortlist: Shortlist, gallery: Gallery) -> Signals:
    color_similarities = compute_color_similarities(query.color_descriptor, gallery, shortlist.ranked_rows)
    top_similarities = [shortlist.row_similarities[rows[:_POOLED_PHOTO_COUNT]] for rows in shortlist.ranked_rows]
    return {
        Signal.POOLED_SIMILARITY: np.array([values.sum() / len(values) ** 0.5 for values in top_similarities]),
        Signal.COMPETITOR_SIMILARITY: compute_competitor_maxima(shortlist.best_similarities, _CHANCE_SIMILARITY),
        Signal.COLOR_SIMILARITY: color_similarities,
        Signal.COMPETITOR_COLOR_SIMILARITY: compute_competitor_maxima(color_similarities, _CHANCE_COLOR_SIMILARITY),
    }


def _build_verification_queue(shortlist: Shortlist) -> list[tuple[int, int]]:
    """Pairs of candidate index and row, in the order of verification."""
    rows = np.concatenate(shortlist.ranked_rows)
    candidate_indices = np.repeat(np.arange(len(shortlist.groups)), list(map(len, shortlist.ranked_rows)))
    # The runner-up's best photo comes second, because only it can reveal a background shared with the best candidate.
    priorities = shortlist.row_similarities[rows] + np.isin(rows, shortlist.best_rows[:2])
    order = find_top_indices(priorities, max(_VERIFIED_PHOTO_COUNTS.values()))
    return list(zip(candidate_indices[order].tolist(), rows[order].tolist(), strict=True))


def _verify_foreground(query: QueryFeatures, shortlist: Shortlist, gallery: Gallery) -> list[_MatchesByRow]:
    """Verify each candidate's best photos with only the query keypoints that no two candidates share."""
    references_by_candidate = [
        {row: _load_keypoints(gallery, row) for row in rows[:_FOREGROUND_PHOTO_COUNT].tolist()}
        for rows in shortlist.ranked_rows
    ]
    foreground = select_foreground_keypoints(
        query.keypoints, [np.concatenate(list(references.values())) for references in references_by_candidate]
    )
    return [
        {row: verify_keypoints(foreground, reference) for row, reference in references.items()}
        for references in references_by_candidate
    ]


def _create_evidence(
    stage: Stage, shortlist: Shortlist, matches_by_candidate: list[_MatchesByRow], signals: Signals
) -> Evidence:
    best_rows = np.array(list(map(_select_best_row, matches_by_candidate, shortlist.best_rows.tolist())))
    keypoint_signals = compute_keypoint_signals([matches.values() for matches in matches_by_candidate])
    return shortlist.create_evidence(stage, best_rows, signals | keypoint_signals)


def _select_best_row(matches: _MatchesByRow, default_row: int) -> int:
    return max(matches, key=lambda row: matches[row].pairwise_consistency, default=default_row)
