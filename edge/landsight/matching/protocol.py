"""The contract between the recognizer and a matcher."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from landsight.frames.image import Image
from landsight.index.records import PhotoDescriptors
from landsight.matching.gallery import Gallery
from landsight.matching.signals import Signal, Stage

QueryT = TypeVar("QueryT")

Signals = dict[Signal, np.ndarray]
"""Each array has one value per candidate."""


@dataclass(frozen=True)
class Evidence:
    """The state of the candidates after one stage. The arrays have one element per candidate."""

    stage: Stage
    groups: np.ndarray
    negative_mask: np.ndarray
    """True for a negative example. At least one candidate is a landmark."""
    best_rows: np.ndarray
    """The gallery row of the candidate's photo that matches the query best."""
    signals: Signals


class Matcher(Protocol[QueryT]):
    """`QueryT` is the type of one frame's features. All methods must be thread-safe."""

    @property
    def fingerprint(self) -> str:
        """Must change whenever the output of `encode_photo` changes, so that indexes are re-encoded."""

    @property
    def global_descriptor_dtype(self) -> np.dtype:
        """The structured type of a stored global descriptor. Its fields become `Gallery.columns`."""

    def encode_photo(self, image: Image) -> PhotoDescriptors:
        """Runs at enrollment only, so it may be slow."""

    def extract_query_features(self, frame: Image) -> QueryT: ...

    def compute_similarities(self, query: QueryT, gallery: Gallery) -> np.ndarray:
        """One similarity per gallery row, by which the shortlist is ranked."""

    def generate_evidence(self, query: QueryT, gallery: Gallery, excluded_rows: np.ndarray) -> Iterator[Evidence]:
        """Lazily yield stages of increasing cost, ignoring `excluded_rows`. Yields nothing if no landmark remains."""
