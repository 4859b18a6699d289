"""A fake camera, a recording output, and runners for the real loop."""

import threading
import time
from contextlib import contextmanager

import numpy as np

from landsight.device.camera import Camera
from landsight.device.loop import Loop, LoopConfig
from landsight.device.protocols import Adapter
from landsight.errors import SourceError
from landsight.settings.root import Settings
from landsight.sources.scenes.rendering import add_sensor_noise, render_image
from landsight.sources.source import ImageTransform, Source
from support.waiting import TIMEOUT_SECONDS, wait_until

QUERY_SEED = 50
"""A viewpoint that the index builders do not enroll."""
FAST_LOOP_CONFIG = LoopConfig(
    supervision_interval_seconds=0.01, index_retry_interval_seconds=0.02, download_retry_intervals_seconds=(0.05,)
)


def draw_frames(*segments):
    """Noisy frames from a fixed camera. Each segment is a scene name (None for no landmark) and a frame count."""
    rng = np.random.default_rng(0)
    return [add_sensor_noise(render_image(name, QUERY_SEED), rng) for name, count in segments for _ in range(count)]


class FakeCamera:
    """`source` is live, and yields `current_image` with sensor noise. The `show_` methods end a failure or a hang."""

    def __init__(self, name=None, *, seed=QUERY_SEED, frame_interval_seconds=0.01):
        self.source = Source("fake camera", True, self._generate_images)
        self.open_count = self.close_count = 0
        self.is_hanging = False
        self._seed, self._frame_interval_seconds = seed, frame_interval_seconds
        self.show_scene(name)

    def show_scene(self, name, seed=None):
        self.show_image(render_image(name, self._seed if seed is None else seed))

    def show_image(self, image):
        self.current_image = self._next_result = image

    def fail(self, error):
        self._next_result = error

    def unplug(self):
        self.fail(SourceError("The camera is unplugged."))

    def hang(self):
        """Stop yielding frames without an error. `is_hanging` becomes true when the reader thread is blocked."""
        self._next_result = None

    def _generate_images(self):
        self.open_count += 1
        rng = np.random.default_rng(0)
        try:
            while True:
                time.sleep(self._frame_interval_seconds)
                if isinstance(result := self._next_result, Exception):
                    raise result
                self.is_hanging = result is None
                if not self.is_hanging:
                    yield add_sensor_noise(result, rng)
        finally:
            self.close_count += 1


class StateRecorder:
    def __init__(self):
        self.states = []

    @property
    def labels(self):
        return [state.label for state in self.states]


class RecordingOutput(StateRecorder, Adapter):
    def __init__(self, name="recorder"):
        super().__init__()
        self.name, self.is_closed = name, False

    def handle_state(self, state):
        self.states.append(state)

    def close(self):
        self.is_closed = True


class RecordedLoop(StateRecorder, Loop):
    """The real loop, with a listener that appends to `states`."""

    def __init__(self, index, camera, settings, adapters, config):
        StateRecorder.__init__(self)
        Loop.__init__(self, index, camera, settings, adapters, self.states.append, config)


def create_loop(index, source, adapters=(), config=FAST_LOOP_CONFIG, **settings_values):
    settings = Settings(**settings_values)
    camera = Camera(source, ImageTransform(settings.rotation, settings.region), retry_on_failure=True)
    return RecordedLoop(index, camera, settings, adapters, config)


@contextmanager
def run_loop(index, source, adapters=(), **options):
    """Run `create_loop(...)` on a thread, and yield the loop once it has a frame or a camera error."""
    loop, stop_event = create_loop(index, source, adapters, **options), threading.Event()
    thread = threading.Thread(target=loop.run, args=[stop_event])
    thread.start()
    try:
        wait_until(lambda: (health := loop.get_health()).frame_count or not health.components["camera"].ok)
        yield loop
        assert thread.is_alive()
    finally:
        stop_event.set()
        thread.join(TIMEOUT_SECONDS)
    assert not thread.is_alive()


def replay_frames(index, images, adapters=(), **options):
    """Run the loop over `images` as a recording. Returns its states as (label, frame_number), and its health."""
    loop = create_loop(index, Source("a recording", False, lambda: (image for image in images)), adapters, **options)
    loop.run()
    return [(state.label, state.frame_number) for state in loop.states], loop.get_health()
