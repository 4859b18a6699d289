"""The loop's CPU time per frame on a static scene, and its frame rate on video files.

taskset -c 0 python benchmarks/loop.py [PROFILE...]

The baseline for both decodes with OpenCV and recognises every frame.
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from landsight import Index
from landsight.device.camera import Camera
from landsight.device.loop import Loop
from landsight.frames.image import Image
from landsight.recognition.profile_specs import BUILT_IN_PROFILES
from landsight.settings.root import Settings
from landsight.sources.resolve import resolve_source
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image
from landsight.sources.source import Source

STATIC_FRAME_COUNT = 3000
NOISE_STANDARD_DEVIATION = 6
"""In grey levels. Typical of a small sensor indoors."""
VIDEO_FRAME_COUNT = 120
VIDEO_SIZES = ((640, 480), (1920, 1080))


def build_index(directory: Path, profile: str) -> Index:
    index = Index(directory / f"{profile}.landsight", create=True, profile=profile)
    for name in LANDMARK_TEXTS:
        index.teach(name, [render_image(name, seed) for seed in range(3)])
    index.recognize(render_image(None))  # Loads the model before any timing.
    return index


def measure_seconds(function: Callable[[], object], clock: Callable[[], float]) -> float:
    start_time = clock()
    function()
    return clock() - start_time


def recognize_every_frame(index: Index, images: Iterable[Image]) -> None:
    for image in images:
        index.recognize(image)


def benchmark_static_scene(index: Index) -> str:
    rng, scene = np.random.default_rng(0), render_image(next(iter(LANDMARK_TEXTS)), 50)
    images = [
        np.clip(scene + rng.normal(0, NOISE_STANDARD_DEVIATION, scene.shape), 0, 255).astype(np.uint8)
        for _ in range(60)
    ]
    source = Source(
        "static", False, lambda: (image for image in itertools.islice(itertools.cycle(images), STATIC_FRAME_COUNT))
    )
    loop = Loop(index, Camera(source), Settings())
    loop_seconds = measure_seconds(loop.run, time.process_time) / STATIC_FRAME_COUNT
    baseline_seconds = measure_seconds(lambda: recognize_every_frame(index, images), time.process_time) / len(images)
    return (
        f"{1000 * loop_seconds:.2f} ms per frame against {1000 * baseline_seconds:.2f}: "
        f"{baseline_seconds / loop_seconds:.0f} times less; "
        f"{loop.get_health().recognized_frame_count} of {STATIC_FRAME_COUNT} frames recognised"
    )


def write_video(path: Path, size: tuple[int, int], is_moving: bool) -> Path:
    """Each landmark in turn, from a static camera or from one that pans continuously."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, size)
    for name in LANDMARK_TEXTS:
        image = cv2.resize(render_image(name, 50), size)
        for frame_index in range(VIDEO_FRAME_COUNT // len(LANDMARK_TEXTS)):
            writer.write(np.roll(image, is_moving * frame_index * size[0] // 200, axis=1))
    writer.release()
    return path


def decode_video(path: Path) -> Iterator[Image]:
    capture = cv2.VideoCapture(str(path))
    while (result := capture.read())[0]:
        yield result[1]


def benchmark_video(index: Index, path: Path) -> str:
    loop_seconds = measure_seconds(Loop(index, Camera(resolve_source(str(path))), Settings()).run, time.perf_counter)
    baseline_seconds = measure_seconds(lambda: recognize_every_frame(index, decode_video(path)), time.perf_counter)
    return f"{VIDEO_FRAME_COUNT / loop_seconds:.0f} fps against {VIDEO_FRAME_COUNT / baseline_seconds:.0f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        video_paths = [
            write_video(directory / f"{size[0]}x{size[1]} {'moving' if is_moving else 'static'}.mp4", size, is_moving)
            for size in VIDEO_SIZES
            for is_moving in (True, False)
        ]
        for profile in sys.argv[1:] or BUILT_IN_PROFILES:
            index = build_index(directory, profile)
            print(f"{profile}, static scene: {benchmark_static_scene(index)}")
            for path in video_paths:
                print(f"{profile}, {path.stem}: {benchmark_video(index, path)}", flush=True)


if __name__ == "__main__":
    main()
