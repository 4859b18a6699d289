"""The camera loop, which implements `Device`."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np

from landsight.api.index import Index
from landsight.device import burst, systemd
from landsight.device.adapter_worker import CLOSE_TIMEOUT_SECONDS, AdapterWorker, run_workers
from landsight.device.camera import Camera, CapturedFrame
from landsight.device.continuous import ContinuousMode
from landsight.device.debounce import DEFAULT_DEBOUNCE, NO_DEBOUNCE
from landsight.device.frame_recognizer import FrameRecognizer
from landsight.device.index_monitor import IndexMonitor
from landsight.device.label_tracker import LabelTracker
from landsight.device.mode import Mode
from landsight.device.model_downloader import ModelDownloader, ModelPendingError
from landsight.device.periodic import run_periodically
from landsight.device.point_and_shoot import PointAndShootMode
from landsight.device.protocols import Adapter, FrameSnapshot, Health, State, Status
from landsight.device.status_log import StatusLog
from landsight.enrollment.results import Taught
from landsight.errors import IndexFileError, LandsightError, SourceError
from landsight.features.networks import weights
from landsight.frames.image import FRAME_LONG_SIDE, scale_to_long_side, shrink_to_long_side
from landsight.index.database import DamagedFileError
from landsight.index.records import Landmark
from landsight.recognition.results import Answer
from landsight.settings.root import Settings
from landsight.sources.source import CAPTURE_LONG_SIDE

_MAX_LIVE_QUEUE_LENGTH = 8
_STALLED_STATUS = Status(
    False, "Recognition is blocked while the index is loaded or re-encoded. Wait for it to finish."
)


@dataclass(frozen=True)
class LoopConfig:
    supervision_interval_seconds: float = 0.2
    index_retry_interval_seconds: float = 2.0
    index_read_timeout_seconds: float = 2.0
    """Longer than an ordinary commit, and short enough to clear the label within 3 s of a stopped writer."""
    download_retry_intervals_seconds: tuple[float, ...] = (5.0, 15.0, 60.0, 300.0)
    adapter_close_timeout_seconds: float = CLOSE_TIMEOUT_SECONDS


DEFAULT_LOOP_CONFIG = LoopConfig()


class Loop:
    """Unlike an adapter, `listener` is called synchronously: it receives every state, and blocks the loop if slow."""

    def __init__(
        self,
        index: Index,
        camera: Camera,
        settings: Settings,
        adapters: Sequence[Adapter] = (),
        listener: Callable[[State], None] | None = None,
        config: LoopConfig = DEFAULT_LOOP_CONFIG,
    ) -> None:
        self.name = settings.name
        self.index = index
        self._camera, self._listener, self._config = camera, listener, config
        max_queue_length = _MAX_LIVE_QUEUE_LENGTH if camera.is_live else None
        self._workers = [AdapterWorker(adapter, max_queue_length) for adapter in adapters]

        self._recognizer = FrameRecognizer(index, settings.min_confidence)
        self._tracker = LabelTracker(DEFAULT_DEBOUNCE if settings.steady else NO_DEBOUNCE, self._broadcast_state)
        self._continuous_mode = ContinuousMode(self._recognizer, self._tracker, skip_unchanged_frames=settings.steady)
        self._configured_mode: Mode = (
            PointAndShootMode(self._recognizer, self._tracker)
            if settings.is_point_and_shoot and camera.is_live
            else self._continuous_mode
        )
        self._mode: Mode = self._configured_mode

        self._index_monitor = IndexMonitor(index, config.index_read_timeout_seconds)
        self._model_downloader = ModelDownloader(index, config.download_retry_intervals_seconds)
        self._status_log = StatusLog()
        self._watchdog = systemd.Watchdog()
        self._recognition_status = Status(True)
        self._next_retry_time = 0.0

        self._frame_count = self._frame_number = 0
        self._cached_snapshot: FrameSnapshot | None = None
        self._enrollment_lock = threading.Lock()
        self._load_index(is_repairable=camera.is_live and settings.web.port is not None)
        self._start_time = time.monotonic()

    def run(self, stop_event: threading.Event | None = None) -> None:
        """Process frames until a recording ends or `stop_event` is set."""
        with (
            self._limit_blocking(),
            self._camera,
            run_workers(
                self._workers,
                self,
                retry_on_failure=systemd.is_service(),
                close_timeout_seconds=self._config.adapter_close_timeout_seconds,
            ),
        ):
            systemd.send_notification("READY=1")
            with (
                run_periodically(self._supervise_components, self._config.supervision_interval_seconds),
                closing(self._process_live_frames() if self._camera.is_live else self._process_recording()) as steps,
            ):
                for _ in steps:
                    if stop_event and stop_event.is_set():
                        break
                    self._feed_watchdog()
            self._log_status_changes()  # A short recording ends within the first supervision interval.
            systemd.send_notification("STOPPING=1")

    def get_state(self) -> State:
        return self._tracker.state

    def get_snapshot(self) -> FrameSnapshot | None:
        """Scales on demand, so that frames that no adapter requests cost nothing."""
        if (frame := self._camera.get_latest_frame()) is None:
            return None
        snapshot, answer = self._cached_snapshot, self._tracker.latest_answer
        if snapshot is None or snapshot.frame_number != frame.number:
            image = np.ascontiguousarray(shrink_to_long_side(frame.image, CAPTURE_LONG_SIDE))
            snapshot = FrameSnapshot(frame.number, scale_to_long_side(image, FRAME_LONG_SIDE), answer, image)
            self._cached_snapshot = snapshot
        return FrameSnapshot(snapshot.frame_number, snapshot.frame, answer, snapshot.image)

    def get_health(self) -> Health:
        components = {"camera": self._camera.get_status(), "index": self._get_index_status()}
        return Health(
            components=components | {worker.adapter.name: worker.get_status() for worker in self._workers},
            frame_count=self._frame_count,
            recognized_frame_count=self._recognizer.frame_count,
            recognition_seconds=self._recognizer.total_seconds,
            label_change_count=self._tracker.change_count,
            uptime_seconds=time.monotonic() - self._start_time,
        )

    def trigger_shutter(self) -> Answer:
        if not (status := self._index_monitor.status).ok:
            raise IndexFileError(status.detail)
        return self._mode.trigger_shutter(self._camera.capture_frame())

    def enroll_from_camera(self, name: str | Landmark | None) -> Taught:
        return self._run_enrollment(lambda: burst.enroll_burst(self.index, self._camera, name))

    def enroll_negative_from_camera(self) -> Taught:
        return self._run_enrollment(lambda: burst.enroll_negative_burst(self.index, self._camera))

    def _run_enrollment(self, enroll: Callable[[], Taught]) -> Taught:
        with self._enrollment_lock:
            result = enroll()
        self._index_monitor.update_status()  # It reports this process's slow commit as a lock until its next check.
        if frame := self._camera.get_latest_frame():
            self._mode.handle_enrollment(frame)
        return result

    def _load_index(self, is_repairable: bool) -> None:
        """Raises for an unusable index, unless its model is downloading or the web page can repair it."""
        try:
            with self._limit_blocking():
                self._recognizer.reload_index()
        except (ModelPendingError, DamagedFileError) as error:
            if isinstance(error, DamagedFileError) and not is_repairable:
                raise
            self._recognition_status = Status(False, str(error))

    @contextmanager
    def _limit_blocking(self) -> Iterator[None]:
        """A live camera must not wait for a writer or a download, or its label would go stale. A recording may."""
        if not self._camera.is_live:
            yield
            return
        with self._index_monitor.run_checks(), weights.intercept_downloads(self._model_downloader.defer_download):
            yield

    def _process_recording(self) -> Generator[None, None, None]:
        for _ in self._continuous_mode.process_recording(self._camera.read_all_frames()):
            self._frame_count += 1
            yield
        self._tracker.flush(self._frame_count - 1)
        if not (status := self._camera.get_status()).ok:
            raise SourceError(status.detail)

    def _process_live_frames(self) -> Generator[None, None, None]:
        try:
            for frame in self._camera.poll_latest_frames():
                if frame is not None:
                    self._frame_count, self._frame_number = self._frame_count + 1, frame.number
                    self._apply_mode_fallback()
                    self._run_mode_step(frame)
                elif not self._camera.get_status().ok:
                    self._tracker.clear_label(self._frame_number)
                    self._run_mode_step(None)
                yield
        finally:
            self._tracker.clear_label(self._frame_number)  # Outputs must not retain a label after the loop stops.

    def _apply_mode_fallback(self) -> None:
        """Use continuous mode while the shutter button cannot be set up, since no press would arrive."""
        has_button_error = any(worker.adapter.has_shutter_button and worker.error_message for worker in self._workers)
        mode = self._continuous_mode if has_button_error else self._configured_mode
        if mode is not self._mode:
            self._mode = mode
            self._tracker.clear_label(self._frame_number)

    def _run_mode_step(self, frame: CapturedFrame | None) -> None:
        """`frame` is None while the camera is down. An index error clears the label and suspends recognition."""
        if time.monotonic() < self._next_retry_time or not self._index_monitor.status.ok:
            return
        try:
            if frame is None:
                self._mode.refresh_index()
            else:
                self._mode.process_frame(frame)
            self._recognition_status = Status(True)
        except (LandsightError, OSError) as error:
            self._recognition_status = Status(False, str(error))
            self._next_retry_time = time.monotonic() + self._config.index_retry_interval_seconds
            self._tracker.clear_label(self._frame_number)

    def _broadcast_state(self, state: State) -> None:
        for worker in self._workers:
            worker.send_state(state)
        if self._listener:
            self._listener(state)

    def _get_index_status(self) -> Status:
        for status in (self._index_monitor.status, self._recognition_status):
            if not status.ok:
                return status
        return _STALLED_STATUS if self._is_stalled else Status(True)

    @property
    def _is_stalled(self) -> bool:
        return self._camera.is_live and self._recognizer.is_stalled

    def _supervise_components(self) -> None:
        """Runs on a separate thread, so it also acts while the frame loop is blocked."""
        if not self._index_monitor.status.ok:
            self._tracker.clear_label(self._frame_number)
            self._feed_watchdog()  # A restart cannot release another process's lock.
        elif self._is_stalled:
            self._tracker.clear_label(self._frame_number, retain_frame=True)
        self._log_status_changes()

    def _feed_watchdog(self) -> None:
        if not self._camera.is_hung:
            self._watchdog.feed()

    def _log_status_changes(self) -> None:
        statuses = self.get_health().components
        if not self._camera.is_live:
            del statuses["camera"]  # `run` raises a recording's error.
        self._status_log.log_changes(statuses)
