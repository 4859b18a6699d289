"""The interface that every display backend implements."""

from __future__ import annotations

from typing import Protocol

from landsight.errors import LandsightError
from landsight.frames.image import Image


class PanelError(LandsightError):
    """A failure that may be transient, such as a disconnected panel. The screen output retries after it."""


class Panel(Protocol):
    size: tuple[int, int]
    """Width and height, after rotation."""
    is_monochrome: bool

    def show(self, image: Image) -> None:
        """`image` has the dimensions `size`."""

    def close(self) -> None: ...
