"""Point-and-shoot mode: a frame is recognised only when the shutter is triggered, and its label stays."""

from __future__ import annotations

from landsight.device.camera import CapturedFrame
from landsight.device.mode import Mode


class PointAndShootMode(Mode):
    def process_frame(self, frame: CapturedFrame) -> None:
        self.refresh_index()

    def refresh_index(self) -> None:
        """A change of the index, such as a rename, may change the answer for the retained frame."""
        if self._recognizer.reload_index() and (frame := self._tracker.retained_frame):
            self._revise_label(frame)

    def handle_enrollment(self, latest_frame: CapturedFrame) -> None:
        self._tracker.retained_frame = latest_frame
        self._revise_label(latest_frame)

    def _revise_label(self, frame: CapturedFrame) -> None:
        self._tracker.revise_answer(frame, self._recognizer.recognize_frame(frame))
