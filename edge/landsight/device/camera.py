"""Wraps a source: transforms and numbers its frames, buffers only the latest, and reopens it after an error."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from landsight.device.protocols import Status
from landsight.errors import SourceError
from landsight.frames.image import Image
from landsight.sources.resolve import resolve_source
from landsight.sources.source import ImageTransform, Source

if TYPE_CHECKING:
    from landsight.settings.root import Settings

POLL_INTERVAL_SECONDS = 0.25
FRAME_TIMEOUT_SECONDS = 3.0
FIRST_FRAME_TIMEOUT_SECONDS = 15.0
HANG_TIMEOUT_SECONDS = 60.0
REOPEN_INTERVALS_SECONDS: tuple[float, ...] = (0.2, 1.0, 2.0, 5.0)


@dataclass(frozen=True)
class CapturedFrame:
    number: int
    image: Image
    """Rotated and cropped to the region, but not scaled."""


class Camera:
    """A context manager. With `retry_on_failure`, a live source may also fail before its first frame."""

    def __init__(
        self, source: Source, transform: ImageTransform | None = None, *, retry_on_failure: bool = False
    ) -> None:
        self.name, self.is_live = source.name, source.is_live
        self._source = source
        self._transform = transform or ImageTransform()
        self._retry_on_failure = retry_on_failure
        self._condition = threading.Condition()
        self._latest_frame: CapturedFrame | None = None
        self._frame_count = 0
        self._error_message: str | None = None
        self._last_activity_time = time.monotonic()
        self._closing = threading.Event()
        self._reader_thread = threading.Thread(target=self._read_until_closed, name="camera", daemon=True)

    def __enter__(self) -> Self:
        self._last_activity_time = time.monotonic()
        if self.is_live:
            self._reader_thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        if self.is_live:
            self._reader_thread.join(FRAME_TIMEOUT_SECONDS)  # A driver call may never return.

    @property
    def is_hung(self) -> bool:
        """Whether the driver gave neither a frame nor an error for `HANG_TIMEOUT_SECONDS`. Only a restart helps."""
        return self.is_live and self._idle_seconds > HANG_TIMEOUT_SECONDS

    def get_status(self) -> Status:
        if self._error_message:
            return Status(False, self._error_message)
        if self.is_live and self._idle_seconds > self._frame_timeout_seconds:
            return Status(False, f"No frame arrives from {self.name}. Check its cable or network, and its power.")
        return Status(True, self.name)

    def get_latest_frame(self) -> CapturedFrame | None:
        return self._latest_frame if self.get_status().ok else None

    def capture_frame(self) -> CapturedFrame:
        """Wait for a frame that arrives after this call."""
        if frame := self._wait_for_frame(self._frame_count, self._frame_timeout_seconds):
            return frame
        status = self.get_status()
        raise SourceError(f"No new frame arrives from {self.name}. Try again." if status.ok else status.detail)

    def read_all_frames(self) -> Iterator[CapturedFrame]:
        """Every frame of a recording. An error ends the iteration, and `get_status` reports it."""
        try:
            yield from self._read_source()
        except SourceError as error:
            self._publish_result(None, str(error))

    def poll_latest_frames(self) -> Iterator[CapturedFrame | None]:
        """A live source's latest frame each time, or None if no new one arrives within `POLL_INTERVAL_SECONDS`."""
        next_frame_number = 0
        while True:
            if frame := self._wait_for_frame(next_frame_number, POLL_INTERVAL_SECONDS, self._is_error_recoverable):
                next_frame_number = frame.number + 1
            elif self._error_message and not self._is_error_recoverable:
                raise SourceError(self._error_message)
            yield frame

    @property
    def _idle_seconds(self) -> float:
        return time.monotonic() - self._last_activity_time

    @property
    def _frame_timeout_seconds(self) -> float:
        return FRAME_TIMEOUT_SECONDS if self._frame_count else FIRST_FRAME_TIMEOUT_SECONDS

    @property
    def _is_error_recoverable(self) -> bool:
        return self._retry_on_failure or self._frame_count > 0

    def _wait_for_frame(
        self, min_frame_number: int, timeout_seconds: float, ignore_errors: bool = False
    ) -> CapturedFrame | None:
        def has_arrived() -> bool:
            return self._latest_frame is not None and self._latest_frame.number >= min_frame_number

        with self._condition:
            self._condition.wait_for(
                lambda: has_arrived() or (self._error_message and not ignore_errors), timeout_seconds
            )
            return self._latest_frame if has_arrived() else None

    def _read_source(self) -> Iterator[CapturedFrame]:
        with closing(self._source.open()) as images:
            for image in images:
                frame = CapturedFrame(self._frame_count, self._transform.apply(image))
                self._publish_result(frame, None)
                yield frame

    def _read_until_closed(self) -> None:
        failure_count = 0
        while not self._closing.is_set():
            try:
                for _ in itertools.takewhile(lambda _: not self._closing.is_set(), self._read_source()):
                    failure_count = 0
            except SourceError as error:
                self._publish_result(None, str(error))
            except Exception as error:  # Drivers raise arbitrary types, and their messages may contain a password.
                self._publish_result(None, f"Reading {self.name} failed ({type(error).__name__}). Check the camera.")
            self._closing.wait(REOPEN_INTERVALS_SECONDS[min(failure_count, len(REOPEN_INTERVALS_SECONDS) - 1)])
            failure_count += 1

    def _publish_result(self, frame: CapturedFrame | None, error_message: str | None) -> None:
        with self._condition:
            self._latest_frame, self._error_message, self._last_activity_time = frame, error_message, time.monotonic()
            self._frame_count += frame is not None
            self._condition.notify_all()


def create_source(settings: Settings) -> tuple[Source, ImageTransform]:
    transform = ImageTransform(settings.rotation, settings.region)
    return resolve_source(settings.source, fps=settings.fps, zoom=transform.zoom, focus=settings.focus), transform


def open_camera(settings: Settings) -> Camera:
    """The configured camera, for a command that captures a few frames while no service has it open."""
    source, transform = create_source(settings)
    if not source.is_live:
        raise SourceError(f"{source.name} is a recording, and this needs a camera. Name one with --source.")
    return Camera(source, transform)
