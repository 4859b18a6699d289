"""Leave-one-out validation of an index, for `landsight check`. The reports' attributes are their public JSON keys."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from landsight.calibration.leave_one_out import LeaveOneOutQuery, create_queries
from landsight.index.reader import open_reader
from landsight.matching.gallery import GalleryLandmark
from landsight.parallel import parallel_map
from landsight.progress import Progress
from landsight.recognition.decision import Prediction
from landsight.recognition.recognizer import Recognizer

_REPORTED_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_CONFUSION_THRESHOLD = _REPORTED_THRESHOLDS[0]
_WEAK_TRUE_ACCEPT_RATE = 0.7


@dataclass(frozen=True)
class ThresholdOutcome:
    """Photo counts at one `min_confidence`."""

    min_confidence: float
    named: int
    """Accepted with the correct landmark."""
    misnamed: int
    """Accepted with another landmark."""
    false: int
    """Accepted although all photos of their landmark were excluded."""

    def to_json(self) -> dict[str, Any]:
        return {
            "min_confidence": self.min_confidence,
            "named": self.named,
            "misnamed": self.misnamed,
            "false": self.false,
        }


@dataclass(frozen=True)
class ConfusedPair:
    label: str
    taken_for: str
    photos: int

    def to_json(self) -> dict[str, Any]:
        return {"label": self.label, "taken_for": self.taken_for, "photos": self.photos}


@dataclass(frozen=True)
class WeakLandmark:
    """A landmark that needs more photos."""

    label: str
    photos: int
    named: int

    def to_json(self) -> dict[str, Any]:
        return {"label": self.label, "photos": self.photos, "named": self.named}


@dataclass(frozen=True)
class ValidationReport:
    photos: int = 0
    testable: int = 0
    """The number of photos whose landmark has another photo."""
    ranked_first: int = 0
    at_default: ThresholdOutcome = ThresholdOutcome(0, 0, 0, 0)
    outcomes: list[ThresholdOutcome] = field(default_factory=list)
    confusions: list[ConfusedPair] = field(default_factory=list)
    weak: list[WeakLandmark] = field(default_factory=list)

    @property
    def accuracy(self) -> float | None:
        return self.at_default.named / self.testable if self.testable else None

    def to_json(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "photos": self.photos,
            "testable": self.testable,
            "ranked_first": self.ranked_first,
            "at_default": self.at_default.to_json(),
            "outcomes": [outcome.to_json() for outcome in self.outcomes],
            "confusions": [pair.to_json() for pair in self.confusions],
            "weak": [landmark.to_json() for landmark in self.weak],
        }


@dataclass(frozen=True)
class _QueryResult:
    query: LeaveOneOutQuery
    without_photo: Prediction
    predicted_landmark: GalleryLandmark
    """The landmark of `without_photo`."""
    without_landmark: Prediction | None

    @property
    def is_correct(self) -> bool:
        return self.predicted_landmark.id == self.query.landmark_id


def validate_index(recognizer: Recognizer, progress: Progress) -> ValidationReport:
    with open_reader(recognizer.path) as reader:
        landmarks = {landmark.id: landmark for landmark in reader.list_landmarks()}
        queries = create_queries({photo.id: photo.landmark_id for photo in reader.list_photos()})
    optional_results = progress(parallel_map(partial(_run_query, recognizer), queries), len(queries), "Checking")
    results = [result for result in optional_results if result]

    default_threshold = recognizer.profile.min_confidence
    true_accept_counts = Counter(
        result.query.landmark_id
        for result in results
        if result.is_correct and result.without_photo.is_accepted(default_threshold)
    )
    confusion_counts = Counter(
        (landmarks[result.query.landmark_id].name, result.predicted_landmark.name)
        for result in results
        if not result.is_correct and result.without_photo.is_accepted(_CONFUSION_THRESHOLD)
    )
    return ValidationReport(
        photos=len(queries),
        testable=sum(query.is_testable for query in queries),
        ranked_first=sum(result.is_correct for result in results),
        at_default=_count_outcome(results, default_threshold),
        outcomes=[
            _count_outcome(results, threshold) for threshold in sorted({*_REPORTED_THRESHOLDS, default_threshold})
        ],
        confusions=[ConfusedPair(*names, count) for names, count in confusion_counts.most_common()],
        weak=[
            WeakLandmark(landmark.name, landmark.photos, true_accept_counts[landmark.id])
            for landmark in landmarks.values()
            if true_accept_counts[landmark.id] < _WEAK_TRUE_ACCEPT_RATE * landmark.photos
        ],
    )


def _run_query(recognizer: Recognizer, query: LeaveOneOutQuery) -> _QueryResult | None:
    """Returns None if there is no candidate even with only the photo excluded."""
    with open_reader(recognizer.path) as reader:
        frame = query.load_frame(reader)
    without_landmark = recognizer.predict(frame, query.landmark_photo_ids)
    without_photo = recognizer.predict(frame, [query.photo_id]) if query.is_testable else without_landmark
    if without_photo is None:
        return None
    return _QueryResult(query, without_photo, recognizer.gallery.landmarks[without_photo.group], without_landmark)


def _count_outcome(results: list[_QueryResult], threshold: float) -> ThresholdOutcome:
    accepted = [
        result for result in results if result.query.is_testable and result.without_photo.is_accepted(threshold)
    ]
    correct_count = sum(result.is_correct for result in accepted)
    false_accept_count = sum(
        result.without_landmark.is_accepted(threshold) for result in results if result.without_landmark
    )
    return ThresholdOutcome(threshold, correct_count, len(accepted) - correct_count, false_accept_count)
