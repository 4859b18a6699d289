"""The device's current label. Both modes and the supervisor update it, each from a different thread."""

from __future__ import annotations

import threading
from collections.abc import Callable
from datetime import UTC, datetime

from landsight.device.camera import CapturedFrame
from landsight.device.debounce import DebounceConfig, LabelDebouncer, has_same_label
from landsight.device.protocols import State
from landsight.recognition.results import EMPTY_ANSWER, Answer


class LabelTracker:
    """Thread-safe. `on_state` is called with the lock held, so it receives the states in order."""

    def __init__(self, debounce_config: DebounceConfig, on_state: Callable[[State], None]) -> None:
        self.state = State(None, None, 0.0, 0, datetime.now(UTC))
        self.latest_answer = EMPTY_ANSWER
        """Before debouncing."""
        self.retained_frame: CapturedFrame | None = None
        """The frame that the label describes in point-and-shoot mode."""
        self.change_count = 0
        self._debouncer = LabelDebouncer(debounce_config)
        self._on_state = on_state
        self._lock = threading.Lock()
        self._last_cleared_frame_number = -1

    @property
    def is_stable(self) -> bool:
        return self._debouncer.is_stable

    def add_answer(self, frame: CapturedFrame, answer: Answer, threshold: float) -> None:
        """Debounce `answer`. It is discarded if `frame` was captured before the label was last cleared."""
        with self._lock:
            if frame.number > self._last_cleared_frame_number:
                self.latest_answer = answer
                self._publish_answer(self._debouncer.add_answer(answer, threshold), frame.number)

    def force_answer(self, frame: CapturedFrame, answer: Answer) -> None:
        """Retain `frame` and publish `answer`, even if the label is unchanged: a shutter press expects a response."""
        self.latest_answer = answer
        with self._lock:
            self.retained_frame = frame
            self._publish_answer(self._debouncer.force_answer(answer), frame.number)

    def revise_answer(self, frame: CapturedFrame, answer: Answer) -> None:
        """Publish `answer` if it changes the label and `frame` is still the `retained_frame`."""
        self.latest_answer = answer
        with self._lock:
            stable_answer = self._debouncer.stable_answer or EMPTY_ANSWER
            if self.retained_frame is frame and not has_same_label(answer, stable_answer):
                self._publish_answer(self._debouncer.force_answer(answer), frame.number)

    def clear_label(self, frame_number: int, *, retain_frame: bool = False) -> None:
        """With `retain_frame`, a pending recognition of `retained_frame` restores the label when it completes."""
        with self._lock:
            self.latest_answer, self._last_cleared_frame_number = EMPTY_ANSWER, frame_number
            if not retain_frame:
                self.retained_frame = None
            self._publish_answer(self._debouncer.clear_label(), frame_number)

    def flush(self, frame_number: int) -> None:
        """Publish a state for a recording that ended before the first label was confirmed."""
        with self._lock:
            self._publish_answer(self._debouncer.flush(), frame_number)

    def _publish_answer(self, answer: Answer | None, frame_number: int) -> None:
        if answer is not None:
            self.change_count += (answer.id, answer.label) != (self.state.landmark_id, self.state.label)
            self.state = State(answer.id, answer.label, answer.confidence, frame_number, datetime.now(UTC))
            self._on_state(self.state)
