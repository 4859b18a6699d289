"""The progress callback of long-running operations."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Yields `items` unchanged, and reports how many of `total` have been consumed."""

    def __call__(self, items: Iterable[T], total: int, title: str) -> Iterable[T]: ...


def ignore_progress(items: Iterable[T], total: int, title: str) -> Iterable[T]:
    return items
