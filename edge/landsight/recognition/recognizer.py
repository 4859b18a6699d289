"""Recognizes frames against one revision of an index."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from landsight.frames.blank import is_blank
from landsight.frames.image import FRAME_LONG_SIDE, Image
from landsight.index.reader import IndexReader, open_reader
from landsight.matching.gallery import Gallery
from landsight.matching.protocol import Evidence
from landsight.recognition.decision import DecisionResult, Prediction
from landsight.recognition.profiles import Profile
from landsight.recognition.results import EMPTY_ANSWER, Answer, Candidate, Match

StageDurations = dict[str, float]
"""Accumulates the seconds spent in each stage."""


class Recognizer:
    def __init__(self, profile: Profile, reader: IndexReader) -> None:
        self.profile = profile
        self.path = reader.path
        self._matcher = profile.load_matcher()
        self._decision = profile.decision
        self.gallery = Gallery.from_reader(
            reader, self._matcher.global_descriptor_dtype, partial(_read_local_descriptors, reader.path)
        )
        if self.gallery.landmarks:  # Warm up, so that the first frame does not wait for the model to load.
            self._matcher.extract_query_features(np.zeros((FRAME_LONG_SIDE, FRAME_LONG_SIDE, 3), np.uint8))

    def recognize(
        self, frame: Image, min_confidence: float | None = None, timer: StageDurations | None = None
    ) -> Answer:
        result = self._run_cascade(frame, (), {} if timer is None else timer)
        if result is None:
            return EMPTY_ANSWER
        prediction = result.prediction
        is_accepted = prediction.is_accepted(self._resolve_threshold(min_confidence))
        label = self.gallery.landmarks[prediction.group].name if is_accepted else None
        return Answer(label, prediction.confidence, self._list_candidates(result))

    def predict(self, frame: Image, excluded_photo_ids: Collection[int]) -> Prediction | None:
        """The best landmark without `excluded_photo_ids`, or None if no landmark remains or `frame` is blank."""
        result = self._run_cascade(frame, excluded_photo_ids, {})
        return result.prediction if result else None

    def search(self, frame: Image, count: int) -> list[Match]:
        """The `count` stored photos most similar to `frame`, best first."""
        photo_ids = self.gallery.photo_ids
        if not len(photo_ids):
            return []
        scores = self._matcher.compute_similarities(self._matcher.extract_query_features(frame), self.gallery)
        best_rows = np.argsort(-scores, kind="stable")[:count]
        with open_reader(self.path) as reader:
            return [_create_match(reader, int(photo_ids[row]), float(scores[row])) for row in best_rows]

    def find_conflicting_photos(self, frame: Image, landmark_id: str | None, min_confidence: float | None) -> list[int]:
        """The ids of the photos by which `frame` matches something other than `landmark_id`, which may be a new one.

        With a `landmark_id` of None, `frame` is to become a negative example.
        """
        if not len(self.gallery.photo_ids) or is_blank(frame):
            return []
        threshold = self._resolve_threshold(min_confidence)
        gallery = self.gallery.promote_negative_examples()
        query = self._matcher.extract_query_features(frame)

        landmark_ids_by_row: dict[int, str | None] = {}
        while True:
            excluded_rows = np.array(list(landmark_ids_by_row), int)
            result = self._decision.run_cascade(self._matcher.generate_evidence(query, gallery, excluded_rows))
            # The sum, because two equal matches split the probability, so that neither reaches the threshold alone.
            if result is None or result.probabilities.sum() < threshold:
                break
            best_index = result.probabilities.argmax()
            matched_id = gallery.landmarks[result.evidence.groups[best_index]].id or None
            if matched_id == landmark_id:
                break
            landmark_ids_by_row[int(result.evidence.best_rows[best_index])] = matched_id
        # A second landmark matches only because the first is excluded.
        conflicting_ids = {None, next(filter(None, landmark_ids_by_row.values()), None)}
        return [
            int(gallery.photo_ids[row])
            for row, matched_id in landmark_ids_by_row.items()
            if matched_id in conflicting_ids
        ]

    def _resolve_threshold(self, min_confidence: float | None) -> float:
        return self._decision.min_confidence if min_confidence is None else min_confidence

    def _run_cascade(
        self, frame: Image, excluded_photo_ids: Collection[int], durations: StageDurations
    ) -> DecisionResult | None:
        if not self.gallery.landmarks or is_blank(frame):
            return None
        return self._decision.run_cascade(self._generate_timed_evidence(frame, excluded_photo_ids, durations))

    def _generate_timed_evidence(
        self, frame: Image, excluded_photo_ids: Collection[int], durations: StageDurations
    ) -> Iterator[Evidence]:
        end_time = time.perf_counter()

        def record_duration(stage_name: str) -> None:
            nonlocal end_time
            start_time, end_time = end_time, time.perf_counter()
            durations[stage_name] = durations.get(stage_name, 0) + end_time - start_time

        query = self._matcher.extract_query_features(frame)
        record_duration("features")
        for evidence in self._matcher.generate_evidence(
            query, self.gallery, self.gallery.find_rows(excluded_photo_ids)
        ):
            record_duration(evidence.stage.value)
            yield evidence

    def _list_candidates(self, result: DecisionResult) -> tuple[Candidate, ...]:
        """The candidates that are landmarks, most probable first."""
        evidence, landmarks = result.evidence, self.gallery.landmarks
        candidates = [
            Candidate(landmarks[group].name, probability, landmarks[group].id, photo_id)
            for group, is_negative, probability, photo_id in zip(
                evidence.groups.tolist(),
                evidence.negative_mask.tolist(),
                result.probabilities.tolist(),
                self.gallery.photo_ids[evidence.best_rows].tolist(),
                strict=True,
            )
            if not is_negative
        ]
        return tuple(sorted(candidates, key=lambda candidate: -candidate.score))


def _read_local_descriptors(index_path: Path, photo_id: int, expected_checksum: int) -> bytes:
    with open_reader(index_path) as reader:
        return reader.read_local_descriptors(photo_id, expected_checksum)


def _create_match(reader: IndexReader, photo_id: int, score: float) -> Match:
    photo = reader.get_photo(photo_id)
    label = reader.get_landmark_record(photo.landmark_id).name if photo.landmark_id else None
    return Match(photo.provenance.file_name, round(score, 4), label, photo_id)
