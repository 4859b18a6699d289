"""Recognition of camera frames, with the counters and stall detection that both modes share."""

from __future__ import annotations

import threading
import time

import numpy as np

from landsight import paths
from landsight.api.index import Index
from landsight.device.camera import CapturedFrame
from landsight.device.index_monitor import check_index_file
from landsight.device.stall import StallDetector
from landsight.recognition.results import Answer


class FrameRecognizer:
    """Thread-safe, except for `reload_index`, which only the frame loop calls."""

    def __init__(self, index: Index, min_confidence: float | None) -> None:
        self.threshold = 0.0
        """`min_confidence`, or the profile's default if that is None. Valid after `reload_index`."""
        self.frame_count = 0
        self.total_seconds = 0.0
        self._index, self._min_confidence = index, min_confidence
        self._file_signature: object = object()  # Differs from every signature, including that of a missing file.
        self._stall_detector = StallDetector()
        self._counter_lock = threading.Lock()

    @property
    def is_stalled(self) -> bool:
        return self._stall_detector.is_stalled

    def recognize_frame(self, frame: CapturedFrame) -> Answer:
        start_time = time.perf_counter()
        with self._stall_detector.track_operation():
            answer = self._index.recognize(frame.image, self._min_confidence)
        duration_seconds = time.perf_counter() - start_time
        self._stall_detector.record_duration(duration_seconds)
        with self._counter_lock:
            self.frame_count += 1
            self.total_seconds += duration_seconds
        return answer

    def reload_index(self) -> bool:
        """Load the index if its file has changed since the last successful call, and return whether it has."""
        if (file_signature := self._index.get_file_signature()) == self._file_signature:
            return False
        with self._stall_detector.track_operation():
            paths.grant_service_group_access()
            check_index_file(self._index)
            default_threshold = self._index.profile.min_confidence
            # A warm-up query exposes a damaged index or a missing model now, and keeps the next frame's latency low.
            self._index.recognize(np.zeros((1, 1, 3), np.uint8))
        self.threshold = default_threshold if self._min_confidence is None else self._min_confidence
        self._file_signature = file_signature
        return True
