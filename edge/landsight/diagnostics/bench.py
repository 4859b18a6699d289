"""Measures recognition time and memory on this device, and suggests a profile and a precision."""

from __future__ import annotations

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from landsight.api.index import Index
from landsight.errors import LandsightError
from landsight.features.networks.precision import PRECISIONS, Precision
from landsight.recognition.profile_specs import BUILT_IN_PROFILES
from landsight.recognition.profiles import get_profile
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image

T = TypeVar("T")

_MAX_FRAME_MS = 500
"""Debouncing takes three frames, and the label should appear before a visitor has moved on."""
_MAX_MEMORY_FRACTION = 0.4
"""The rest is reserved for the system, the camera's buffers and the outputs."""
_MIN_FLOAT_SAVING_FRACTION = 0.1
"""Float uses more memory than int8, so it must be faster by more than the measurement noise."""
_IMAGE_COUNT_PER_LANDMARK = 3


@dataclass(frozen=True)
class Measurement:
    profile_name: str
    precision: Precision | None
    """None if the precision has no effect on the profile."""
    stages_ms: dict[str, float]
    """Means over all frames, including those that exit the cascade before the stage."""
    frame_ms: float
    peak_memory_mb: float

    @property
    def fps(self) -> float:
        return 1000 / self.frame_ms

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.profile_name,
            "precision": self.precision,
            "stages_ms": self.stages_ms,
            "frame_ms": self.frame_ms,
            "peak_mb": self.peak_memory_mb,
            "fps": self.fps,
        }


def measure_profile(profile_name: str, duration_seconds: float) -> Iterator[Measurement]:
    """Yield one measurement per precision that the profile supports. A missing model is not downloaded."""
    profile = get_profile(profile_name)
    if not profile.is_model_available():
        raise LandsightError(f"Its model is missing. Run: landsight fetch --profile {profile_name}")
    network_spec = profile.load_network_spec()
    has_several_graphs = network_spec is not None and len(set(network_spec.graph_file_names.values())) > 1
    precisions: Sequence[Precision | None] = PRECISIONS if has_several_graphs else (None,)
    with tempfile.TemporaryDirectory() as directory:
        index_path = Path(directory, "bench.landsight")
        _run_in_subprocess(_build_index, index_path, profile_name)
        for precision in precisions:
            yield _run_in_subprocess(_measure_recognition, index_path, precision, duration_seconds)


def select_suggestion(measurements: Sequence[Measurement], memory_mb: float) -> Measurement:
    """The most accurate profile within the time and memory limits, or the fastest if there is none."""
    candidates = [
        measurement
        for measurement in measurements
        if measurement.frame_ms <= _MAX_FRAME_MS and measurement.peak_memory_mb <= _MAX_MEMORY_FRACTION * memory_mb
    ]
    if not candidates:
        return min(measurements, key=lambda measurement: measurement.frame_ms)
    return min(candidates, key=_compute_sort_key)


def _compute_sort_key(measurement: Measurement) -> tuple[int, float]:
    accuracy_rank = list(BUILT_IN_PROFILES).index(measurement.profile_name)
    required_saving = _MIN_FLOAT_SAVING_FRACTION if measurement.precision == "float" else 0
    return accuracy_rank, measurement.frame_ms / (1 - required_saving)


def _run_in_subprocess(function: Callable[..., T], *arguments: object) -> T:
    """A new process isolates the peak memory of `function`, and an out-of-memory kill."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(function, *arguments).result()
        except BrokenProcessPool as error:
            raise LandsightError("Its process was killed, probably for lack of memory. Stop other programs.") from error


def _build_index(index_path: Path, profile_name: str) -> None:
    index = Index(index_path, create=True, profile=profile_name)
    for name in list(LANDMARK_TEXTS)[1:]:  # The first landmark is an out-of-gallery query.
        index.teach(name, [render_image(name, seed) for seed in range(_IMAGE_COUNT_PER_LANDMARK)])


def _measure_recognition(index_path: Path, precision: Precision | None, duration_seconds: float) -> Measurement:
    index = Index(index_path, precision=precision or "int8")
    images = [render_image(name, seed=_IMAGE_COUNT_PER_LANDMARK) for name in (*LANDMARK_TEXTS, None)]
    index.recognize(images[0])  # Warm-up: this loads the model and the gallery.
    seconds_by_stage: dict[str, float] = {}
    frame_count, start_time = 0, time.perf_counter()
    while not frame_count or time.perf_counter() - start_time < duration_seconds:
        for image in images:
            index.recognize(image, timer=seconds_by_stage)
        frame_count += len(images)
    frame_ms = 1000 * (time.perf_counter() - start_time) / frame_count
    stages_ms = {stage: 1000 * seconds / frame_count for stage, seconds in seconds_by_stage.items()}
    return Measurement(index.profile.name, precision, stages_ms, frame_ms, _get_peak_memory_mb())


def _get_peak_memory_mb() -> float:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6
