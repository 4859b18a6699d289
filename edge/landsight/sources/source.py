"""The interface of all cameras and recordings, and the rotation and cropping of their images."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Literal

from landsight.frames.image import Image, rotate_image

ImageStream = Generator[Image, None, None]
Focus = Literal["auto", "infinity"] | float
"""A number is the focus distance in meters."""

CAPTURE_LONG_SIDE = 640
"""The resolution requested from a camera, which suffices for enrollment and for display."""


@dataclass(frozen=True)
class Source:
    name: str
    """Safe to print: it never contains a password."""
    is_live: bool
    """A live source does not wait for its consumer, and ends only by raising `SourceError`."""
    open: Callable[[], ImageStream]
    """The device stays acquired until the generator is closed. It can then be opened again."""


@dataclass(frozen=True)
class ImageTransform:
    """A rotation followed by a crop."""

    rotation: int = 0
    """Degrees clockwise."""
    region: tuple[float, float, float, float] = (0, 0, 1, 1)
    """Left, top, right and bottom, as fractions of the rotated image."""

    @property
    def zoom(self) -> float:
        """The factor on the capture resolution that gives `region` the resolution of an uncropped image."""
        left, top, right, bottom = self.region
        return 1 / max(right - left, bottom - top)

    def apply(self, image: Image) -> Image:
        image = rotate_image(image, self.rotation)
        height, width = image.shape[:2]
        left, top, right, bottom = self.region
        return image[int(top * height) : math.ceil(bottom * height), int(left * width) : math.ceil(right * width)]
