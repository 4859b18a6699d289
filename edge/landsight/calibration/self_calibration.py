"""Fits a decision on an index's own photos, for a profile that has no built-in decision."""

from __future__ import annotations

import math
from dataclasses import replace

from landsight.calibration.fit import LabeledQuery, fit_decision
from landsight.calibration.leave_one_out import LeaveOneOutQuery, create_queries
from landsight.errors import LandsightError
from landsight.index.reader import IndexReader
from landsight.matching.gallery import Gallery
from landsight.matching.signals import Signal, Stage
from landsight.progress import Progress
from landsight.recognition.fit_configs import FitConfig, StageFitConfig
from landsight.recognition.profile_specs import DEFAULT_PROFILE_NAME
from landsight.recognition.profiles import Profile

_MIN_LANDMARK_COUNT = 3
_MIN_PHOTO_COUNT = 12
_MAX_PHOTO_COUNT = 300


def _configure_fit(stage: Stage, *signals: Signal) -> FitConfig:
    return FitConfig({stage: StageFitConfig(signals)}, false_accept_rate=0.01, ridge_penalty=0.004)


# Only signals of the candidate itself: those of its competitors would leak that a landmark was excluded.
_CUSTOM_MODEL_FIT_CONFIG = _configure_fit(
    Stage.KEYPOINTS,
    Signal.CENTROID_SIMILARITY,
    Signal.BEST_AUGMENTATION_SIMILARITY,
    Signal.INLIER_COUNT,
    Signal.PAIRWISE_CONSISTENCY,
    Signal.COLOR_SIMILARITY,
)
_FEATURE_FIT_CONFIG = _configure_fit(Stage.KNN_VOTE, Signal.BEST_PHOTO_SIMILARITY, Signal.VOTE_WEIGHT)


def calibrate_profile(profile: Profile, reader: IndexReader, progress: Progress) -> Profile:
    """Return `profile` with a decision fitted on leave-one-out queries from `reader`."""
    matcher = profile.load_matcher()
    gallery = Gallery.from_reader(reader, matcher.global_descriptor_dtype, reader.read_local_descriptors)
    groups_by_landmark_id = {landmark.id: group for group, landmark in enumerate(gallery.landmarks)}
    queries = _select_queries(profile, reader, gallery)
    labeled_queries = []
    for query in progress(queries, len(queries), "Calibrating"):
        features = matcher.extract_query_features(query.load_frame(reader))
        for excluded_photo_ids, expected_group in (
            ([query.photo_id], groups_by_landmark_id[query.landmark_id]),
            (query.landmark_photo_ids, None),
        ):
            evidence = matcher.generate_evidence(features, gallery, gallery.find_rows(excluded_photo_ids))
            labeled_queries.append(LabeledQuery(list(evidence), expected_group))
    config = _CUSTOM_MODEL_FIT_CONFIG if profile.model_hash else _FEATURE_FIT_CONFIG
    return replace(profile, calibrated_decision=fit_decision(labeled_queries, config))


def _select_queries(profile: Profile, reader: IndexReader, gallery: Gallery) -> list[LeaveOneOutQuery]:
    """The testable queries, subsampled in gallery order so that all landmarks are sampled at the same rate."""
    landmark_ids = {photo.id: photo.landmark_id for photo in reader.list_photos()}
    all_queries = create_queries({photo_id: landmark_ids[photo_id] for photo_id in gallery.photo_ids.tolist()})
    queries = [query for query in all_queries if query.is_testable]
    if len({query.landmark_id for query in queries}) < _MIN_LANDMARK_COUNT or len(queries) < _MIN_PHOTO_COUNT:
        raise LandsightError(
            f"The profile {profile.name} is calibrated on your photos. That takes {_MIN_LANDMARK_COUNT} landmarks with "
            f"several photos each, and {_MIN_PHOTO_COUNT} such photos in all. "
            f"Teach more, or use `--profile {DEFAULT_PROFILE_NAME}`."
        )
    return queries[:: math.ceil(len(queries) / _MAX_PHOTO_COUNT)]
