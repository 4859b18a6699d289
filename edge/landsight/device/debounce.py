"""Debounces per-frame answers, so that the label changes once per change of scene."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from landsight.recognition.results import EMPTY_ANSWER, Answer


@dataclass(frozen=True)
class DebounceConfig:
    confirmation_frame_count: int = 3
    """Consecutive frames required to set or clear the label."""
    hysteresis_ratio: float = 0.8
    """The label is retained while it ranks first with confidence >= hysteresis_ratio * threshold."""
    max_hysteresis_frame_count: int = 12
    """The label is cleared after this many consecutive frames below the threshold."""


DEFAULT_DEBOUNCE = DebounceConfig()
NO_DEBOUNCE = DebounceConfig(confirmation_frame_count=1, max_hysteresis_frame_count=1)


class LabelDebouncer:
    """Methods that return `Answer | None` return the new `stable_answer`, or None if it has not changed."""

    def __init__(self, config: DebounceConfig = DEFAULT_DEBOUNCE) -> None:
        self.stable_answer: Answer | None = None
        """None until the first label or unknown is confirmed."""
        self._config = config
        self._recent_answers: deque[Answer] = deque(maxlen=config.confirmation_frame_count)
        # Consecutive frames that differ from `stable_answer`: all of them, and those outside the hysteresis band.
        self._mismatch_count = self._contradiction_count = 0

    @property
    def is_stable(self) -> bool:
        """Whether the latest answer matches `stable_answer`, so that repeating it would change nothing."""
        return (
            self.stable_answer is not None
            and bool(self._recent_answers)
            and has_same_label(self._recent_answers[-1], self.stable_answer)
        )

    def add_answer(self, answer: Answer, threshold: float) -> Answer | None:
        self._recent_answers.append(answer)
        if self.is_stable:
            self._mismatch_count = self._contradiction_count = 0
            return None
        self._mismatch_count += 1
        self._contradiction_count = 0 if self._is_in_hysteresis(answer, threshold) else self._contradiction_count + 1
        confirmation_frame_count = self._config.confirmation_frame_count
        if answer.label is not None and self._count_agreeing_answers() == confirmation_frame_count:
            return self._set_stable_answer(answer)
        # A new label gets time to be confirmed, so that one landmark replaces another without an unknown between.
        grace_frame_count = confirmation_frame_count - 1 if answer.label is not None else 0
        is_expired = (
            self._contradiction_count >= confirmation_frame_count + grace_frame_count
            or self._mismatch_count >= self._config.max_hysteresis_frame_count + grace_frame_count
        )
        if is_expired and (self.stable_answer is None or self.stable_answer.label is not None):
            return self._set_stable_answer(answer if answer.label is None else EMPTY_ANSWER)
        return None

    def flush(self) -> Answer | None:
        """Decide on a `stable_answer` for a recording that ended before one was confirmed."""
        if self.stable_answer is not None or not self._recent_answers:
            return None
        is_unanimous = self._count_agreeing_answers() == len(self._recent_answers)
        return self._set_stable_answer(self._recent_answers[-1] if is_unanimous else EMPTY_ANSWER)

    def force_answer(self, answer: Answer) -> Answer:
        """Make `answer` the `stable_answer` without confirmation."""
        self._recent_answers.clear()
        return self._set_stable_answer(answer)

    def clear_label(self) -> Answer | None:
        """Also discards the recent answers, so that the next label needs a full confirmation."""
        self._recent_answers.clear()
        has_label = self.stable_answer is not None and self.stable_answer.label is not None
        return self._set_stable_answer(EMPTY_ANSWER) if has_label else None

    def _set_stable_answer(self, answer: Answer) -> Answer:
        self.stable_answer = answer
        self._mismatch_count = self._contradiction_count = 0
        return answer

    def _count_agreeing_answers(self) -> int:
        """The number of consecutive answers that have the label of the latest, including itself."""
        agreements = [has_same_label(answer, self._recent_answers[-1]) for answer in reversed(self._recent_answers)]
        return [*agreements, False].index(False)

    def _is_in_hysteresis(self, answer: Answer, threshold: float) -> bool:
        return (
            self.stable_answer is not None
            and answer.label is None
            and bool(answer.candidates)
            and answer.candidates[0].id == self.stable_answer.id
            and answer.confidence >= self._config.hysteresis_ratio * threshold
        )


def has_same_label(first: Answer, second: Answer) -> bool:
    return (first.id, first.label) == (second.id, second.label)
