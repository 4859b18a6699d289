"""A progress bar on stderr, shown only if stderr is a terminal."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def show_progress(items: Iterable[T], total: int, title: str) -> Iterable[T]:
    from tqdm import tqdm

    return tqdm(items, desc=title, total=total, unit="", leave=False, disable=None, delay=0.3)
