"""Memory, threads and open files of the live loop over many frames, while its camera fails repeatedly. Linux only.

python benchmarks/soak.py [--frames N] [--profile P]

The simulated camera runs unthrottled, and in turn is unplugged, stalls, crashes and is busy. One output blocks, one
always raises, and one requests a snapshot for every state. The index is modified after each report.
"""

import argparse
import itertools
import logging
import tempfile
import threading
import time
from pathlib import Path

from landsight import Index
from landsight.device import camera
from landsight.device.loop import Loop
from landsight.device.protocols import Adapter, Device, State
from landsight.errors import SourceError
from landsight.recognition.profile_specs import DEFAULT_PROFILE_NAME
from landsight.settings.root import Settings
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image
from landsight.sources.simulated import create_single_pass_source
from landsight.sources.source import ImageStream, Source

FRAMES_BETWEEN_FAILURES = 470
REPORT_COUNT = 10


class FailingCamera:
    def __init__(self) -> None:
        self.failure_count = 0
        self._failure_types = itertools.cycle(("unplugged", "stalled", "crashed", "busy"))

    def generate_images(self) -> ImageStream:
        failure_type = next(self._failure_types)
        images = itertools.chain.from_iterable(create_single_pass_source().open() for _ in itertools.count())
        for image in itertools.islice(images, 0 if failure_type == "busy" else FRAMES_BETWEEN_FAILURES):
            yield image
            time.sleep(0.001)
        self.failure_count += 1
        if failure_type == "stalled":
            time.sleep(2 * camera.FRAME_TIMEOUT_SECONDS)
        raise MemoryError if failure_type == "crashed" else SourceError(failure_type)


class BlockedOutput(Adapter):
    name = "blocked"

    def __init__(self, stop_event: threading.Event) -> None:
        self._stop_event = stop_event

    def handle_state(self, state: State) -> None:
        self._stop_event.wait()


class FailingOutput(Adapter):
    name = "failing"

    def handle_state(self, state: State) -> None:
        raise OSError("simulated failure")


class SnapshotOutput(Adapter):
    name = "snapshot"

    def start(self, device: Device) -> None:
        self._device = device

    def handle_state(self, state: State) -> None:
        self._device.get_snapshot()


def read_resident_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--profile", default=DEFAULT_PROFILE_NAME)
    options = parser.parse_args()
    logging.disable()
    camera.POLL_INTERVAL_SECONDS, camera.FRAME_TIMEOUT_SECONDS, camera.REOPEN_INTERVALS_SECONDS = 0.01, 0.1, (0.03,)
    failing_camera, stop_event = FailingCamera(), threading.Event()
    with tempfile.TemporaryDirectory() as directory:
        index = Index(Path(directory, "index.landsight"), create=True, profile=options.profile)
        for name in LANDMARK_TEXTS:
            index.teach(name, [render_image(name, seed) for seed in range(3)])
        source = Source("failing", True, failing_camera.generate_images)
        outputs = [BlockedOutput(stop_event), FailingOutput(), SnapshotOutput()]
        loop = Loop(index, camera.Camera(source, retry_on_failure=True), Settings(), outputs)
        thread = threading.Thread(target=loop.run, args=[stop_event], daemon=True)
        thread.start()
        print("frames  recognised  changes  failures  MB resident  threads  open files")
        for report_number in range(1, REPORT_COUNT + 1):
            while (health := loop.get_health()).frame_count < options.frames * report_number // REPORT_COUNT:
                assert thread.is_alive()
                time.sleep(0.2)
            print(
                f"{health.frame_count:>6}  {health.recognized_frame_count:>10}  {health.label_change_count:>7}  "
                f"{failing_camera.failure_count:>8}  {read_resident_megabytes():>11.1f}  "
                f"{threading.active_count():>7}  {len(list(Path('/proc/self/fd').iterdir())):>10}",
                flush=True,
            )
            index.set_text(next(iter(LANDMARK_TEXTS)), f"Report {report_number}")
        stop_event.set()
        thread.join()


if __name__ == "__main__":
    main()
