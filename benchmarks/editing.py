"""Time of the operations that change an index, and of their undo.

python benchmarks/editing.py [--photos N]...

The index has landmarks of ten photos, each with the reference JPEG and descriptors of one drawn scene.
"""

import argparse
import http.client
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from landsight import Index
from landsight.enrollment.images import encode_reference_jpeg
from landsight.index.records import Provenance
from landsight.index.writer import open_writer
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image

REPETITION_COUNT = 5
SCENE_NAME = next(iter(LANDMARK_TEXTS))


def create_index(path, photo_count):
    index = Index(path, create=True, profile="standard")
    index.refresh()
    descriptors = index.profile.encode_photo(jpeg := encode_reference_jpeg(render_image(SCENE_NAME)))
    with open_writer(path) as writer:
        for number in range(photo_count):
            name = f"Exhibit {number // 10}"
            landmark_id = writer.find_landmark_id(name) or writer.add_landmark(name)
            writer.add_photo(landmark_id, str(number), Provenance(), jpeg + str(number).encode(), descriptors)
    return index


def measure_operations(title, *operations):
    """Prints the median of each operation. They run in turn, so the later ones can revert the first."""
    durations = [[] for _ in operations]
    for _ in range(REPETITION_COUNT):
        for operation, seconds in zip(operations, durations, strict=True):
            start_time = time.perf_counter()
            operation()
            seconds.append(time.perf_counter() - start_time)
    print(f"  {title:36}", "  ".join(f"{1000 * statistics.median(seconds):7.0f} ms" for seconds in durations))


def measure_http(index, build_command):
    arguments = ["run", "--source", "simulated", "--web", "0"]
    with subprocess.Popen(
        build_command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as server:
        port = int(next(line for line in server.stderr if "--web" in line).partition("--web ")[2].split()[0])
        headers = {"Authorization": f"Bearer {Path(f'{index.path}.token').read_text().strip()}"}

        def post_request(path):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("POST", path, headers=headers)
            assert connection.getresponse().status < 300

        try:
            measure_operations(
                "HTTP: forget, undo",
                lambda: post_request("/api/forget?name=Exhibit%201"),
                lambda: post_request("/api/undo"),
            )
        finally:
            server.terminate()


def measure_index(directory, photo_count):
    index = create_index(directory / "index", photo_count)
    print(f"{photo_count:,} photos, {index.path.stat().st_size / 1e6:,.0f} MB")
    other_index = Index(directory / "other", create=True)
    other_index.teach("New", [render_image(SCENE_NAME, seed) for seed in range(1, 11)])

    def build_command(*arguments):
        return [sys.executable, "-m", "landsight", *arguments, "--index", index.path]

    def run_command(*arguments):
        subprocess.run(build_command(*arguments), check=True, capture_output=True)

    measure_operations("Python: rename, undo", lambda: index.rename("Exhibit 1", "Renamed"), index.undo)
    measure_operations("Python: forget, undo", lambda: index.forget("Exhibit 1"), index.undo)
    measure_operations("Python: import 10 photos, undo", lambda: index.import_from(other_index.path), index.undo)
    measure_operations("Command: forget, undo", lambda: run_command("forget", "Exhibit 1"), lambda: run_command("undo"))
    measure_http(index, build_command)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, action="append")
    for count in parser.parse_args().photos or (50, 2_000):
        with tempfile.TemporaryDirectory() as directory:
            measure_index(Path(directory), count)
