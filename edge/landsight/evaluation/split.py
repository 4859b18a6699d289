"""The stratified split of a dataset into training and test images."""

from __future__ import annotations

import random
from dataclasses import dataclass

import numpy as np

from landsight.errors import LandsightError
from landsight.evaluation.context import EvaluationContext
from landsight.evaluation.dataset import Dataset
from landsight.evaluation.feature_method import DatasetImage
from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME

_TEST_FRACTION = 0.2


@dataclass(frozen=True)
class LabeledImages:
    images: list[DatasetImage]
    labels: np.ndarray
    """Indices into `DatasetSplit.landmark_names`."""


@dataclass(frozen=True)
class DatasetSplit:
    landmark_names: list[str]
    training: LabeledImages
    """Shuffled, so that any prefix is a random sample and ties favor no landmark."""
    test: LabeledImages


def split_dataset(
    dataset: Dataset, context: EvaluationContext, seed: int = 0, max_photo_count: int | None = None
) -> DatasetSplit:
    """Sample at most `max_photo_count` images per landmark, and hold out `_TEST_FRACTION` of them, at least one."""
    images_by_group = _select_usable_groups(dataset, context)
    rng = random.Random(seed)
    training_samples: list[tuple[DatasetImage, int]] = []
    test_samples: list[tuple[DatasetImage, int]] = []
    for label, images in enumerate(images_by_group.values()):
        samples = [(image, label) for image in rng.sample(images, len(images))[:max_photo_count]]
        test_count = max(1, round(_TEST_FRACTION * len(samples)))
        test_samples += samples[:test_count]
        training_samples += samples[test_count:]
    rng.shuffle(training_samples)
    return DatasetSplit(list(images_by_group), _unzip_samples(training_samples), _unzip_samples(test_samples))


def _unzip_samples(samples: list[tuple[DatasetImage, int]]) -> LabeledImages:
    return LabeledImages([image for image, _ in samples], np.array([label for _, label in samples]))


def _select_usable_groups(dataset: Dataset, context: EvaluationContext) -> dict[str, list[DatasetImage]]:
    groups = _remove_duplicates(dataset.images_by_group, context)
    usable_groups = {name: images for name, images in groups.items() if len(images) > 1}
    if len(usable_groups) < 2:
        raise LandsightError(
            f"{dataset.directory} does not have two landmarks with two or more different photos each. "
            "Put each landmark's photos in a separate subdirectory."
        )
    for name in groups:
        if name not in usable_groups:
            context.add_note(f"'{name}' is left out: one photo cannot be both taught and tested. Add another.")
    if dataset.unlabeled_images:
        context.add_note(f"{NEGATIVES_DIRECTORY_NAME} is left out: classification assigns a landmark to every photo.")
    return usable_groups


def _remove_duplicates(
    images_by_group: dict[str, list[DatasetImage]], context: EvaluationContext
) -> dict[str, list[DatasetImage]]:
    """An image that is in both the training and the test set would inflate the accuracy."""
    originals_by_hash: dict[str, DatasetImage] = {}
    duplicates = [
        image
        for images in images_by_group.values()
        for image in images
        if originals_by_hash.setdefault(image.content_hash, image) is not image
    ]
    if duplicates:
        example = f"{duplicates[0].path} is a copy of {originals_by_hash[duplicates[0].content_hash].path}"
        context.add_note(f"Exact copies left out: {len(duplicates):,}. For example, {example}.")
    return {
        name: [image for image in images if originals_by_hash[image.content_hash] is image]
        for name, images in images_by_group.items()
    }
