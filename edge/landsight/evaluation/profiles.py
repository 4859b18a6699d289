"""Recognition profiles as methods of the two experiments."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from landsight import Index, LandsightError
from landsight.evaluation.classification import ClassificationResult
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.feature_method import FeatureMethod
from landsight.evaluation.metrics import NO_PREDICTION, ConfusionMatrix
from landsight.evaluation.split import DatasetSplit
from landsight.features import catalog
from landsight.features.distances import compute_l2_distances
from landsight.frames.image import FRAME_LONG_SIDE
from landsight.frames.pictures import read_frame
from landsight.recognition.profile_specs import BUILT_IN_PROFILES


def classify_with_profile(name: str, split: DatasetSplit, context: EvaluationContext) -> ClassificationResult:
    """Enroll the training images and recognize the test images. The top candidate counts even if it is rejected."""
    training, test = split.training, split.test
    label_count = len(split.landmark_names)
    with _create_temporary_index(name) as index:
        if index.profile.is_self_calibrated:
            raise LandsightError(
                f"Only {', '.join(BUILT_IN_PROFILES)} are compared as profiles. For a feature, use --feature."
            )
        # The labels are enrolled as numbers, because a directory name may not be a valid landmark name.
        for label in context.progress(range(label_count), label_count, f"Teaching: {name}"):
            paths = [training.images[image_index].path for image_index in np.flatnonzero(training.labels == label)]
            for skipped in index.teach(str(label), paths).skipped:
                context.record_failure(skipped.source, f"The {name} profile skipped it. {skipped.reason}")
        bytes_per_photo = index.path.stat().st_size / len(index.photos())
        index.recognize(test.images[0].path)  # Warm-up: loading the index must not count toward `answer_ms`.
        answers, total_seconds = [], 0.0
        for image in context.progress(test.images, len(test.images), f"Recognizing: {name}"):
            frame = read_frame(image.path)
            start_seconds = time.process_time()
            answers.append(index.recognize(frame))
            total_seconds += time.process_time() - start_seconds

    top_labels = np.array(
        [int(answer.candidates[0].label) if answer.candidates else NO_PREDICTION for answer in answers]
    )
    is_accepted = np.array([answer.label is not None for answer in answers])
    return ClassificationResult(
        name=name,
        method_type="profile",
        long_side=FRAME_LONG_SIDE,
        landmark_names=split.landmark_names,
        confusion=ConfusionMatrix(test.labels, top_labels, label_count),
        answer_ms=1000 * total_seconds / len(answers),
        bytes_per_photo=bytes_per_photo,
        true_accept_rate=float(np.mean(is_accepted & (top_labels == test.labels))),
        misidentification_rate=float(np.mean(is_accepted & (top_labels != test.labels))),
    )


def build_profile_method(name: str) -> FeatureMethod:
    """The profile's global descriptor, without verification. It is a unit vector, so L2 ranks like the cosine."""
    if name in catalog.NAMES:  # A feature profile has no unit vector; it ranks by the feature's standard distance.
        return FeatureMethod(catalog.feature(name), FRAME_LONG_SIDE)
    with _create_temporary_index(name) as index:
        profile = index.profile
    feature = catalog.GlobalFeature(name, profile.extract_global_descriptor, compute_l2_distances, max_distance=2)
    return FeatureMethod(feature, FRAME_LONG_SIDE, profile.compute_fingerprint())


@contextmanager
def _create_temporary_index(profile_name: str) -> Iterator[Index]:
    with TemporaryDirectory(prefix="landsight-evaluation-") as directory:
        yield Index(Path(directory) / "evaluation.landsight", create=True, profile=profile_name)
