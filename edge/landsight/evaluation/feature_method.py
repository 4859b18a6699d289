"""A feature at one image size, which is the unit that both experiments compare."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from landsight.errors import PictureError
from landsight.features.catalog import Feature
from landsight.features.keypoints import Keypoints
from landsight.frames.image import Image, scale_to_long_side
from landsight.frames.pictures import read_image

Descriptor = np.ndarray | Keypoints


@dataclass(frozen=True, slots=True)
class DatasetImage:
    path: str
    content_hash: str


@dataclass(frozen=True)
class FeatureMethod:
    feature: Feature
    long_side: int
    """Images are scaled to this size before extraction."""
    fingerprint: str = ""
    """Identifies anything else that the descriptors depend on."""

    def __str__(self) -> str:
        return format_method_title(self.feature.name, self.long_side)

    def build_gallery(self, descriptors: list[Any]) -> Any:
        """`descriptors` in the form that is fastest to search: a matrix for a global feature."""
        return descriptors if self.feature.is_local else np.array(descriptors)

    def load_image(self, image: DatasetImage) -> Image:
        try:
            return scale_to_long_side(read_image(image.path, self.long_side), self.long_side)
        except PictureError as error:
            raise PictureError(f"Cannot read {image.path} at {self.long_side} px: {error}") from error


def format_method_title(feature_name: str, long_side: int) -> str:
    return f"{feature_name} at {long_side} px"
