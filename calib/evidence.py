"""Runs trials through a matcher, by the same code as the recognizer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from calib.trials import Sample, Trial
from landsight.calibration.fit import LabeledQuery
from landsight.enrollment.images import encode_reference_jpeg
from landsight.errors import PictureError
from landsight.frames.image import Image
from landsight.frames.pictures import read_frame, read_image
from landsight.index.records import GlobalDescriptorRecord, PhotoDescriptors
from landsight.matching.gallery import Gallery
from landsight.matching.protocol import Matcher, QueryT
from landsight.parallel import parallel_map

T = TypeVar("T")


def run_trials(matcher: Matcher[QueryT], trials: Sequence[Trial]) -> list[LabeledQuery]:
    """Extracts each sample's features once, however many trials use it."""
    reference_samples = {sample for trial in trials for sample, _ in trial.list_references()}
    query_samples = {sample for trial in trials for sample, _ in trial.queries}
    descriptors = _map_samples(partial(_encode_reference, matcher), reference_samples)
    features = _map_samples(
        lambda sample: matcher.extract_query_features(read_frame(_load_sample(sample))), query_samples
    )

    def run_trial(trial: Trial) -> list[LabeledQuery]:
        gallery = _build_gallery(trial, descriptors, matcher.global_descriptor_dtype)
        groups: dict[str | None, int] = {landmark.id: group for group, landmark in enumerate(gallery.landmarks)}
        no_rows = np.empty(0, int)
        return [
            LabeledQuery(
                list(matcher.generate_evidence(features[sample], gallery, no_rows)), groups.get(name), trial.task
            )
            for sample, name in trial.queries
        ]

    queries_by_trial = tqdm(parallel_map(run_trial, trials), "Querying", len(trials), disable=None)
    return [query for queries in queries_by_trial for query in queries]


def _map_samples(function: Callable[[Sample], T], samples: Collection[Sample]) -> dict[Sample, T]:
    results = tqdm(parallel_map(function, samples), "Extracting", len(samples), disable=None)
    return dict(zip(samples, results, strict=True))


def _encode_reference(matcher: Matcher[QueryT], sample: Sample) -> PhotoDescriptors | None:
    try:
        return matcher.encode_photo(read_image(encode_reference_jpeg(_load_sample(sample))))
    except PictureError:  # The museum's catalogue has a blank image.
        return None


def _build_gallery(
    trial: Trial, descriptors_by_sample: Mapping[Sample, PhotoDescriptors | None], global_descriptor_dtype: np.dtype
) -> Gallery:
    """A landmark's name serves as its id, and a photo's index as its id."""
    photos = [
        (name, descriptors)
        for sample, name in trial.list_references()
        if (descriptors := descriptors_by_sample[sample])
    ]
    return Gallery(
        [
            GlobalDescriptorRecord(photo_id, name, descriptors.global_descriptor, 0)
            for photo_id, (name, descriptors) in enumerate(photos)
        ],
        {name: name for name in trial.references},
        global_descriptor_dtype,
        lambda photo_id, _checksum: photos[photo_id][1].local_descriptors,
    )


def _load_sample(sample: Sample) -> Path | Image:
    return sample if isinstance(sample, Path) else sample.render_image()
