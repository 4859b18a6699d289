"""Measures recognition time through the CLI and the Python API, with 10 to 20,000 enrolled photos.

[taskset -c 0] python benchmarks/speed.py DATA [--profile P] [--large]

It uses the Provence dataset. `--large` needs 2 GB of disk space.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from landsight import Index
from landsight.enrollment.images import encode_reference_jpeg
from landsight.frames.directories import find_images
from landsight.frames.landmark_directories import find_images_by_landmark
from landsight.frames.pictures import read_image
from landsight.index.records import Provenance
from landsight.index.writer import open_writer
from landsight.recognition.profile_specs import DEFAULT_PROFILE_NAME


def time_command(*arguments):
    start_time = time.perf_counter()
    subprocess.run([sys.executable, "-m", "landsight", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start_time


def time_recognition(title, index, images):
    """Print the time per image. Return each stage's median duration and the fraction of `images` that reach it."""
    index.recognize(images[0])
    total_durations, durations_by_stage = [], {}
    for image in images:
        start_time, stage_durations = time.perf_counter(), {}
        index.recognize(image, timer=stage_durations)
        total_durations.append(time.perf_counter() - start_time)
        for stage, duration in stage_durations.items():
            durations_by_stage.setdefault(stage, []).append(duration)
    mean_ms, median_ms, p95_ms = 1000 * np.array([np.mean(total_durations), *np.percentile(total_durations, [50, 95])])
    print(f"  {title:34} mean {mean_ms:.2f} ms, median {median_ms:.2f}, 95th percentile {p95_ms:.2f}")
    return {
        stage: f"{1000 * np.median(durations):.2f} ms in {len(durations) / len(images):.0%}"
        for stage, durations in durations_by_stage.items()
    }


def build_index(path, profile_name, paths_by_name, landmark_count):
    index = Index(path, create=True, profile=profile_name)
    for name in list(paths_by_name)[:landmark_count]:
        index.teach(name, paths_by_name[name][:5])
    return index


def pad_index(index, image_paths, photo_count):
    """Add landmarks of ten photos up to `photo_count`. To save hours, descriptors repeat and the JPEGs are empty."""
    descriptors = [index.profile.encode_photo(encode_reference_jpeg(path)) for path in image_paths]
    with open_writer(index.path) as writer:
        for photo_index in range(len(index.photos()), photo_count):
            name = f"Filler {photo_index // 10}"
            landmark_id = writer.find_landmark_id(name) or writer.add_landmark(name)
            writer.add_photo(
                landmark_id, str(photo_index), Provenance(), b"", descriptors[photo_index % len(descriptors)]
            )


def run_benchmark(data_directory, profile_name, output_directory, include_large_index):
    paths_by_name = find_images_by_landmark(data_directory / "provence")
    queries = [path for paths in paths_by_name.values() for path in paths[5:25]]
    small_index = build_index(output_directory / "small", profile_name, paths_by_name, 2)
    index = build_index(output_directory / "medium", profile_name, paths_by_name, 10)
    time_recognition("Python, file, 10 photos taught", small_index, queries)
    print("   ", time_recognition("Python, file, 50 photos taught", index, queries))
    time_recognition("Python, 640 px array (a shutter press)", index, [read_image(path, 640) for path in queries])
    single_seconds = min(time_command("recognize", "--index", index.path, queries[0]) for _ in range(3))
    batch_seconds = time_command("recognize", "--index", index.path, *(queries * 5)[:1000])
    enrollment_seconds = time_command(
        "teach", "--name", "x", *queries[:60], "--profile", profile_name, "--index", output_directory / "new"
    )
    print(
        f"  command: 1 file {single_seconds:.2f} s, 1,000 files {batch_seconds:.1f} s, "
        f"teaching 60 photos {enrollment_seconds:.1f} s"
    )
    if include_large_index:
        pad_index(index, list(find_images(data_directory / "generic"))[:100], 20_000)
        time_recognition("Python, file, 20,000 photos taught", Index(index.path), queries)
        print(f"  command: 1 file among 20,000 {time_command('recognize', '--index', index.path, queries[0]):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--profile", default=DEFAULT_PROFILE_NAME)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    print(f"{arguments.profile}; --help {min(time_command('--help') for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(arguments.data_directory, arguments.profile, Path(temporary_directory), arguments.large)


if __name__ == "__main__":
    main()
