"""The base class of the two modes, which decide when frames are recognised."""

from __future__ import annotations

from abc import ABC, abstractmethod

from landsight.device.camera import CapturedFrame
from landsight.device.frame_recognizer import FrameRecognizer
from landsight.device.label_tracker import LabelTracker
from landsight.recognition.results import Answer


class Mode(ABC):
    """`process_frame` and `refresh_index` run on the frame loop's thread, and the other methods on any thread."""

    def __init__(self, recognizer: FrameRecognizer, tracker: LabelTracker) -> None:
        self._recognizer, self._tracker = recognizer, tracker

    @abstractmethod
    def process_frame(self, frame: CapturedFrame) -> None:
        """Handle the next frame of a live camera."""

    @abstractmethod
    def refresh_index(self) -> None:
        """Apply a change of the index without a new frame."""

    @abstractmethod
    def handle_enrollment(self, latest_frame: CapturedFrame) -> None:
        """Update the label after an enrollment from the camera."""

    def trigger_shutter(self, frame: CapturedFrame) -> Answer:
        answer = self._recognizer.recognize_frame(frame)
        self._tracker.force_answer(frame, answer)
        return answer
