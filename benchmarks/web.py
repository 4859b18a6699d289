"""The overhead of HTTP on recognition, and of viewers on the loop. The device and its clients get one core each.

Needs Linux and the `dev` extra. Run: python benchmarks/web.py PHOTOS [--profile NAME]
"""

from __future__ import annotations

import argparse
import os
import re
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

import cv2

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from landsight import Index
from landsight.frames.directories import find_images
from landsight.frames.image import resize
from landsight.frames.pictures import encode_jpeg, read_image
from landsight.outputs.web.tokens import TokenStore
from landsight.recognition.profile_specs import DEFAULT_PROFILE_NAME
from landsight.settings.web import WebSettings
from support.commands import start_command
from support.waiting import wait_until
from support.web import WebClient

IMAGE_COUNT = 120
"""Half are enrolled, and half are queries."""
POLL_INTERVAL_SECONDS = 0.15  # As in static/camera.js.
ACTIVE_VIEWER_COUNT = 4
ROUND_COUNT, ROUND_SECONDS = 10, 1.5
DEVICE_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]


@contextmanager
def start_device(index: Index, *options: object) -> Iterator[WebClient]:
    os.sched_setaffinity(0, {DEVICE_CORE})
    with start_command("run", "--index", index.path, "--web", 0, *options) as process:
        port = next(int(port) for line in process.stderr for port in re.findall(r":(\d+)/kiosk", line))
        threading.Thread(target=process.stdout.read, daemon=True).start()
        client = WebClient(port, TokenStore(WebSettings(), index.path))
        wait_until(lambda: fetch_frame_count(client))
        yield client


def fetch_frame_count(client: WebClient) -> float:
    metrics = client.send_request("GET /metrics").body.decode()
    return float(re.findall(r"\nlandsight_frames_total (\S+)", metrics)[0])


def benchmark_recognition(index: Index, jpegs: list[bytes], settings_path: Path) -> None:
    """The client runs on the device's core, so its CPU time counts as HTTP overhead."""
    settings_path.write_text('source = "simulated"\nfps = 1\npoint_and_shoot = true')

    def measure_median_ms(recognize_jpeg: Callable[[bytes], object]) -> float:
        return 1000 * median(timeit(partial(recognize_jpeg, jpeg), number=1) for jpeg in jpegs)

    with start_device(index, "--settings", settings_path) as client, client.open_connection() as connection:

        def post_jpeg(jpeg: bytes) -> None:
            connection.request("POST", "/api/recognize", jpeg)
            assert b"candidates" in connection.getresponse().read()

        rounds = [(measure_median_ms(index.recognize), measure_median_ms(post_jpeg)) for _ in range(ROUND_COUNT)]
    python_ms, http_ms = map(median, zip(*rounds, strict=True))
    size_kb, overhead = median(map(len, jpegs)) / 1000, http_ms / python_ms - 1
    print(f"Photos of {size_kb:.0f} KB: Python {python_ms:.2f} ms, HTTP {http_ms:.2f} ms ({overhead:+.0%})")


@contextmanager
def simulate_viewers(client: WebClient) -> Iterator[None]:
    """Owner's pages that poll the camera and subscribe to events. One more pipelines requests and never reads."""
    stop_event, token = threading.Event(), client.token_store.read_owner_token()

    def poll_camera() -> None:
        with client.open_connection() as connection:
            while not stop_event.is_set():
                next_poll_time = time.monotonic() + POLL_INTERVAL_SECONDS
                connection.request("GET", f"/api/camera?token={token}")
                assert b"picture" in connection.getresponse().read()
                stop_event.wait(next_poll_time - time.monotonic())

    def read_events() -> None:
        with client.open_connection() as connection:
            connection.request("GET", "/api/events")
            any(stop_event.is_set() for _ in connection.getresponse())

    with ExitStack() as stack:
        for path in ("/api/events", "/api/camera"):
            stalled_socket = stack.enter_context(socket.socket())
            stalled_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stalled_socket.connect(("127.0.0.1", client.port))
            stalled_socket.sendall(f"GET {path}?token={token} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 30)
        camera_threads = [threading.Thread(target=poll_camera) for _ in range(ACTIVE_VIEWER_COUNT)]
        event_threads = [threading.Thread(target=read_events, daemon=True) for _ in range(ACTIVE_VIEWER_COUNT)]
        for thread in camera_threads + event_threads:
            thread.start()
            time.sleep(POLL_INTERVAL_SECONDS / ACTIVE_VIEWER_COUNT)  # Real clients are not synchronised.
        yield
        assert all(thread.is_alive() for thread in camera_threads)
        stop_event.set()
        for thread in camera_threads:
            thread.join()


def benchmark_loop(index: Index, jpegs: list[bytes], frame_directory: Path) -> None:
    """The worst case: every frame differs from the previous one, so the loop has no idle time."""
    frame_directory.mkdir()
    image_paths = [frame_directory.with_name(f"{image_number}.jpg") for image_number in range(8)]
    for image_path, jpeg in zip(image_paths, jpegs, strict=False):
        cv2.imwrite(str(image_path), resize(read_image(jpeg), 640, 480))
    for frame_number in range(20_000):
        (frame_directory / f"{frame_number}.jpg").hardlink_to(image_paths[frame_number % len(image_paths)])

    def measure_frame_rate() -> float:
        initial_frame_count, start_time = fetch_frame_count(client), time.perf_counter()
        time.sleep(ROUND_SECONDS)
        return (fetch_frame_count(client) - initial_frame_count) / (time.perf_counter() - start_time)

    baseline_rates, loaded_rates = [], []
    with start_device(index, "--source", frame_directory, "--no-steady") as client:
        os.sched_setaffinity(0, {CLIENT_CORE})
        for _ in range(ROUND_COUNT):
            baseline_rates.append(measure_frame_rate())
            with simulate_viewers(client):
                loaded_rates.append(measure_frame_rate())
    relative_change = (
        median(loaded / baseline for baseline, loaded in zip(baseline_rates, loaded_rates, strict=True)) - 1
    )
    print(
        f"Loop: {median(baseline_rates):.1f} frames/s alone, "
        f"{median(loaded_rates):.1f} with five viewers ({relative_change:+.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help=f"a directory with at least {IMAGE_COUNT} photos")
    parser.add_argument("--profile", default=DEFAULT_PROFILE_NAME)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {DEVICE_CORE})
    image_paths = list(find_images(arguments.photos))[:IMAGE_COUNT]
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        index = Index(directory / "index.landsight", create=True, profile=arguments.profile)
        for image_path in image_paths[::2]:
            index.teach(str(image_path), [image_path])
        query_jpegs = [image_path.read_bytes() for image_path in image_paths[1::2]]
        benchmark_recognition(index, query_jpegs, directory / "settings.toml")
        large_jpegs = [encode_jpeg(resize(read_image(jpeg), 4032, 3024), 95) for jpeg in query_jpegs[:5]]
        benchmark_recognition(index, large_jpegs, directory / "settings.toml")
        benchmark_loop(index, query_jpegs, directory / "frames")


if __name__ == "__main__":
    main()
