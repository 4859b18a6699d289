"""Parallel maps over all cores. Threads suffice, because decoding, OpenCV and the networks release the GIL."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from landsight.errors import PictureError

T = TypeVar("T")
R = TypeVar("R")


def count_usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield the results in order. Unlike `Executor.map`, this prefetches few `items`, so memory use is bounded."""
    worker_count = count_usable_cores()
    if worker_count == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(worker_count) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * worker_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def map_images(
    function: Callable[[T], R], images: Iterable[T], *, sequential: bool = False
) -> Iterator[tuple[T, R | PictureError]]:
    """Yield each of `images` with its result or its `PictureError`, in order. Uses all cores unless `sequential`."""

    def call_function(image: T) -> tuple[T, R | PictureError]:
        try:
            return image, function(image)
        except PictureError as error:
            return image, error

    return map(call_function, images) if sequential else parallel_map(call_function, images)
