"""Continuous mode: every frame that shows a change is recognised, and the answers are debounced."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from landsight.device.camera import CapturedFrame
from landsight.device.change_detection import ChangeDetector
from landsight.device.frame_recognizer import FrameRecognizer
from landsight.device.label_tracker import LabelTracker
from landsight.device.mode import Mode
from landsight.parallel import parallel_map
from landsight.recognition.results import Answer


class ContinuousMode(Mode):
    def __init__(self, recognizer: FrameRecognizer, tracker: LabelTracker, *, skip_unchanged_frames: bool) -> None:
        super().__init__(recognizer, tracker)
        self._change_detector = ChangeDetector() if skip_unchanged_frames else None

    def process_frame(self, frame: CapturedFrame) -> None:
        self._update_label(frame, self._recognizer.recognize_frame(frame) if self._detect_change(frame) else None)

    def process_recording(self, frames: Iterable[CapturedFrame]) -> Iterator[CapturedFrame]:
        """Like `process_frame` for each of `frames`, but recognises ahead on all cores. Yields each processed frame."""

        def recognize_if_changed(item: tuple[CapturedFrame, bool]) -> tuple[CapturedFrame, Answer | None]:
            frame, has_changed = item
            return frame, self._recognizer.recognize_frame(frame) if has_changed else None

        # Change detection depends on the order of the frames, so it stays outside the parallel map.
        flagged_frames = ((frame, self._detect_change(frame)) for frame in frames)
        for frame, answer in parallel_map(recognize_if_changed, flagged_frames):
            self._update_label(frame, answer)
            yield frame

    def refresh_index(self) -> None:
        self._recognizer.reload_index()

    def handle_enrollment(self, latest_frame: CapturedFrame) -> None:
        """Nothing to do: the next `process_frame` detects the changed index."""

    def _detect_change(self, frame: CapturedFrame) -> bool:
        return self._change_detector is None or self._change_detector.detect_change(frame.image)

    def _update_label(self, frame: CapturedFrame, answer: Answer | None) -> None:
        """`answer` is None for an unchanged frame, which is recognised only to confirm a label or for a new index."""
        if self._recognizer.reload_index():
            answer = None  # It may come from the previous index.
        elif answer is None and self._tracker.is_stable:
            return
        answer = answer or self._recognizer.recognize_frame(frame)
        self._tracker.add_answer(frame, answer, self._recognizer.threshold)
