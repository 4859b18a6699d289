"""The similarity-weighted kNN classifier of Amato, Falchi and Bolettieri, over a single feature."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic

import numpy as np

from landsight.features.catalog import GlobalFeature, LocalFeature
from landsight.features.keypoints import Keypoints
from landsight.frames.image import FRAME_LONG_SIDE, Image, scale_to_long_side
from landsight.index.records import PhotoDescriptors
from landsight.matching.gallery import Gallery
from landsight.matching.protocol import Evidence, QueryT
from landsight.matching.shortlist import build_shortlist
from landsight.matching.signals import Signal, Stage
from landsight.matching.vectors import find_top_indices

_FINGERPRINT_PREFIX = "neighbours-1"
_MAX_CANDIDATE_COUNT = 3
_VOTER_COUNT = 5


class _KnnMatcher(ABC, Generic[QueryT]):
    def __init__(self, feature_name: str, sample_descriptor: np.ndarray) -> None:
        self.fingerprint = f"{_FINGERPRINT_PREFIX}/{feature_name}"
        self.global_descriptor_dtype = np.dtype([("vector", sample_descriptor.dtype, sample_descriptor.shape)])

    @abstractmethod
    def compute_similarities(self, query: QueryT, gallery: Gallery) -> np.ndarray: ...

    def generate_evidence(self, query: QueryT, gallery: Gallery, excluded_rows: np.ndarray) -> Iterator[Evidence]:
        similarities = self.compute_similarities(query, gallery)
        if shortlist := build_shortlist(similarities, gallery, excluded_rows, _MAX_CANDIDATE_COUNT):
            # Excluded rows are negative in `row_similarities`, so they rank last and their weight is clipped to 0.
            voter_rows = find_top_indices(shortlist.row_similarities, _VOTER_COUNT)
            voter_weights = shortlist.row_similarities[voter_rows].clip(0)
            signals = {
                Signal.BEST_PHOTO_SIMILARITY: shortlist.best_similarities,
                Signal.VOTE_WEIGHT: (gallery.find_groups(voter_rows) == shortlist.groups[:, None]) @ voter_weights,
            }
            yield shortlist.create_evidence(Stage.KNN_VOTE, shortlist.best_rows, signals)


class GlobalKnnMatcher(_KnnMatcher[np.ndarray]):
    """Stores the feature's vector as the global descriptor, and no local descriptors."""

    def __init__(self, feature: GlobalFeature) -> None:
        super().__init__(feature.name, feature.describe(np.zeros((FRAME_LONG_SIDE, FRAME_LONG_SIDE, 3), np.uint8)))
        self._feature = feature

    def encode_photo(self, image: Image) -> PhotoDescriptors:
        return PhotoDescriptors(self._feature.describe(scale_to_long_side(image, FRAME_LONG_SIDE)).tobytes(), b"")

    def extract_query_features(self, frame: Image) -> np.ndarray:
        return self._feature.describe(frame)

    def compute_similarities(self, query: np.ndarray, gallery: Gallery) -> np.ndarray:
        return self._feature.similarities(query, gallery.columns["vector"]).clip(0)


class LocalKnnMatcher(_KnnMatcher[Keypoints]):
    """Stores keypoints as local descriptors, and reads every photo's for every frame.

    The global descriptor is a one-byte placeholder.
    """

    def __init__(self, feature: LocalFeature) -> None:
        super().__init__(feature.name, np.zeros(1, np.uint8))
        self._feature = feature

    def encode_photo(self, image: Image) -> PhotoDescriptors:
        keypoints = self._feature.describe(scale_to_long_side(image, FRAME_LONG_SIDE))
        return PhotoDescriptors(bytes(self.global_descriptor_dtype.itemsize), keypoints.to_bytes())

    def extract_query_features(self, frame: Image) -> Keypoints:
        return self._feature.describe(frame)

    def compute_similarities(self, query: Keypoints, gallery: Gallery) -> np.ndarray:
        references = [Keypoints.from_bytes(gallery.get_local_descriptors(row)) for row in range(len(gallery.photo_ids))]
        # The square root spreads out the match fractions, most of which are near 0.
        return np.sqrt(self._feature.similarities(query, references))
