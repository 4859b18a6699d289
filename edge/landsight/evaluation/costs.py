"""The CPU time and the storage that a method needs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from landsight.evaluation.feature_method import DatasetImage, Descriptor, FeatureMethod

R = TypeVar("R")

_TIMING_SAMPLE_SIZE = 10


def measure_extraction_ms(method: FeatureMethod, images: Sequence[DatasetImage]) -> float:
    """The mean CPU time to extract a descriptor from a decoded image, on a sample of `images` and without the cache."""
    samples = [method.load_image(image) for image in images[:: max(1, len(images) // _TIMING_SAMPLE_SIZE)]]
    method.feature.describe(samples[0])  # Warm-up.
    start_seconds = time.process_time()
    for sample in samples:
        method.feature.describe(sample)
    return 1000 * (time.process_time() - start_seconds) / len(samples)


def call_with_timing(function: Callable[..., R], *arguments: Any) -> tuple[R, float]:
    """The result of `function`, and the CPU time that it took on this thread, in milliseconds."""
    start_seconds = time.thread_time()
    return function(*arguments), 1000 * (time.thread_time() - start_seconds)


def compute_mean_bytes(descriptors: Iterable[Descriptor]) -> float:
    return float(np.mean([descriptor.nbytes for descriptor in descriptors]))
