"""The contract between the running device and its adapters (outputs and controls)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from landsight.api.index import Index
from landsight.enrollment.results import Taught
from landsight.frames.image import Image
from landsight.index.records import Landmark
from landsight.recognition.results import Answer

DEFAULT_RETRY_INTERVAL_SECONDS = 15.0


@dataclass(frozen=True)
class State:
    """The debounced label. `landmark_id` and `label` are None for unknown."""

    landmark_id: str | None
    label: str | None
    confidence: float
    frame_number: int
    time: datetime


@dataclass(frozen=True)
class FrameSnapshot:
    """The latest frame, with the latest answer before debouncing."""

    frame_number: int
    frame: Image
    """Scaled to `FRAME_LONG_SIDE`."""
    answer: Answer
    image: Image
    """The same frame at up to `CAPTURE_LONG_SIDE`, for display and enrollment."""


@dataclass(frozen=True)
class Status:
    ok: bool
    detail: str = ""
    """Shown to users: for an error, the cause and the next step. Must not contain a secret."""


@dataclass(frozen=True)
class Health:
    components: dict[str, Status]
    """Keyed by `camera`, `index` and each adapter's name."""
    frame_count: int
    recognized_frame_count: int
    """Frames that the recogniser processed, whatever its answer. The others were skipped."""
    recognition_seconds: float
    label_change_count: int
    uptime_seconds: float


class Device(Protocol):
    """The running device, as adapters see it. Every method is thread-safe and raises `LandsightError` on failure."""

    @property
    def name(self) -> str: ...

    @property
    def index(self) -> Index: ...

    def get_state(self) -> State: ...

    def get_snapshot(self) -> FrameSnapshot | None:
        """None while the camera delivers no frames."""

    def get_health(self) -> Health: ...

    def trigger_shutter(self) -> Answer:
        """Recognise the next frame and publish its answer as the state."""

    def enroll_from_camera(self, name: str | Landmark | None) -> Taught:
        """Enroll a burst of frames. If `name` is None, the landmark gets a placeholder name."""

    def enroll_negative_from_camera(self) -> Taught:
        """Enroll a burst of frames as negative examples."""


class CameraControl(Protocol):
    """A command's access to the camera, whether the command or a running service has it open."""

    def capture_image(self) -> Image:
        """The current frame: rotated, cropped to the region, and at most `CAPTURE_LONG_SIDE` pixels long."""

    def trigger_shutter(self) -> Answer: ...

    def enroll_from_camera(self, name: str | None) -> Taught: ...

    def enroll_negative_from_camera(self) -> Taught: ...


class Adapter:
    """The base class of outputs and controls. Override only the methods that are needed.

    An `AdapterWorker` calls `start`, `handle_state` and `close` on a dedicated thread, reports their exceptions as the
    adapter's status, and retries. The loop logs status changes. An adapter therefore does neither.
    """

    name: str
    """The key in `Health.components`, and the prefix of log messages."""
    has_shutter_button = False
    """Whether point-and-shoot mode depends on this adapter for its trigger."""

    def start(self, device: Device) -> None:
        """An exception ends an interactive run. Under systemd, `start` is retried."""

    def handle_state(self, state: State) -> None:
        """Called for each published state, in order."""

    def run_task(self) -> Iterator[None]:
        """A generator for background work, iterated on a second thread between `start` and `close`.

        Yield after each successful step. An exception is the adapter's status until a retry yields.
        """
        return iter(())

    def get_retry_interval(self, error: Exception) -> float | None:
        """Seconds to wait after `start` or `run_task` raised `error`, or None if a retry cannot succeed."""
        return DEFAULT_RETRY_INTERVAL_SECONDS

    def get_status(self) -> Status:
        """Called from any thread."""
        return Status(True)

    def close(self) -> None:
        """Called after the last `handle_state`. Flush pending output and end `run_task`, within a few seconds."""
