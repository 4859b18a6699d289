"""The query type of the embedding and VLAD matchers."""

from __future__ import annotations

import numpy as np

from landsight.features import fcth
from landsight.features.keypoints import Keypoints
from landsight.frames.image import Image
from landsight.matching.keypoint_verification import extract_query_keypoints


class QueryFeatures:
    """The features of one frame. `keypoints` and `color_descriptor` are computed on first use.

    They are not `cached_property`s, because before Python 3.12 its class-wide lock would serialize the threads.
    """

    def __init__(
        self,
        frame: Image,
        global_descriptor: np.ndarray,
        patch_descriptors: np.ndarray | None = None,
        keypoints: Keypoints | None = None,
    ) -> None:
        self.frame = frame
        self.global_descriptor = global_descriptor
        """A unit vector."""
        self.patch_descriptors = patch_descriptors
        """A grid of unit vectors, rows × columns × length."""
        self._keypoints = keypoints
        self._color_descriptor: np.ndarray | None = None

    @property
    def keypoints(self) -> Keypoints:
        if self._keypoints is None:
            self._keypoints = extract_query_keypoints(self.frame)
        return self._keypoints

    @property
    def color_descriptor(self) -> np.ndarray:
        if self._color_descriptor is None:
            self._color_descriptor = fcth.describe(self.frame)
        return self._color_descriptor
