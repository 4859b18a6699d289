"""The seeded trials on which decisions are fitted. docs/calibration.md gives the layout of the data directory."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calib.compositing import CompositeSample, DegradedSample
from calib.degradations import DEGRADATIONS
from landsight.frames.directories import find_images
from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME, find_images_by_landmark

Sample = Path | CompositeSample | DegradedSample
LabeledSample = tuple[Sample, str | None]
"""With the name of its landmark, or None for an unknown query or a negative example."""

COMPOSITE_DATASET = "staged"
_CITIES = ("oxford", "provence")
_CITY_TRIAL_COUNT = 5
_QUERY_COUNT_PER_LANDMARK = 16
_UNKNOWN_QUERY_COUNT = 160
_REFERENCE_POOL_SIZE = 22
_UKBENCH_GROUP_SIZE = 4
_UKBENCH_SPLIT_INDEX = 480
"""The object trials use the images before this index, and the fixed-camera trials the rest."""


@dataclass(frozen=True)
class Trial:
    """One gallery and its queries."""

    dataset: str
    task: str
    references: Mapping[str, Sequence[Sample]]
    """By landmark name."""
    queries: Sequence[LabeledSample]
    negative_examples: Sequence[Sample] = ()

    def list_references(self) -> list[LabeledSample]:
        """All samples to enroll, including the negative examples."""
        return [
            *((sample, name) for name, samples in self.references.items() for sample in samples),
            *((sample, None) for sample in self.negative_examples),
        ]


def generate_trials(data_directory: Path) -> list[Trial]:
    rng = random.Random(2027)
    trials = [trial for city in _CITIES for trial in _generate_city_trials(data_directory / city, rng)]
    for city in _CITIES:
        trials.append(_create_handheld_trial(next(trial for trial in trials if trial.dataset == city), rng))
    return [
        *trials,
        *_generate_museum_trials(data_directory / "museum", rng),
        *_generate_night_trials(data_directory / "gardens"),
        *_generate_object_trials(data_directory, rng),
        *_generate_fixed_camera_trials(data_directory, rng),
    ]


def _generate_city_trials(directory: Path, rng: random.Random) -> Iterator[Trial]:
    paths_by_name = find_images_by_landmark(directory)
    distractors = paths_by_name.pop(NEGATIVES_DIRECTORY_NAME, [])
    pools = {name: rng.sample(paths, min(_REFERENCE_POOL_SIZE, len(paths))) for name, paths in paths_by_name.items()}

    def create_trial(task_suffix: str, names: list[str], reference_count: int) -> Trial:
        references = {name: rng.sample(pools[name], reference_count) for name in names}
        queries: list[LabeledSample] = []
        for name in names:
            unused_paths = [path for path in paths_by_name[name] if path not in references[name]]
            query_count = min(_QUERY_COUNT_PER_LANDMARK, len(unused_paths))
            queries += [(path, name) for path in rng.sample(unused_paths, query_count)]
        unknown_paths = distractors + [
            path for name, paths in paths_by_name.items() if name not in names for path in paths
        ]
        queries += [(path, None) for path in rng.sample(unknown_paths, _UNKNOWN_QUERY_COUNT)]
        return Trial(directory.name, f"{directory.name}-{task_suffix}", references, queries)

    for reference_count in (5, 1):
        for _ in range(_CITY_TRIAL_COUNT):
            # Without distractors, three landmarks are reserved for the unknown queries.
            landmark_count = rng.randint(4, len(paths_by_name) if distractors else len(paths_by_name) - 3)
            yield create_trial(str(reference_count), rng.sample(sorted(paths_by_name), landmark_count), reference_count)
    for name, paths in paths_by_name.items():
        for reference_count in (5, 4)[: len(paths) // 25]:
            yield create_trial("alone", [name], reference_count)


def _create_handheld_trial(trial: Trial, rng: random.Random) -> Trial:
    """Each query of `trial` twice, with random degradations."""
    queries = [
        (DegradedSample(sample, rng.choice(list(DEGRADATIONS)), seed), name)
        for seed, (sample, name) in enumerate([*trial.queries] * 2)
        if isinstance(sample, Path)
    ]
    return replace(trial, task=f"{trial.dataset}-handheld", queries=queries)


def _generate_museum_trials(directory: Path, rng: random.Random) -> Iterator[Trial]:
    catalog_paths = find_images_by_landmark(directory / "teach")
    visitor_paths = find_images_by_landmark(directory / "test")
    for landmark_count in (200, 200, 150, 150, 100, 60, 20):
        references = {name: catalog_paths[name] for name in rng.sample(sorted(catalog_paths), landmark_count)}
        queries = [
            (path, name if name in references else None) for name, paths in visitor_paths.items() for path in paths
        ]
        yield Trial("museum", "museum", references, queries)


def _generate_night_trials(directory: Path) -> Iterator[Trial]:
    """Nine locations on one section of a route, enrolled by day. The queries are the route at night."""
    traversals = find_images_by_landmark(directory)
    day_paths, night_paths = traversals["day_left"], traversals["night_right"]
    for first_index in (2, 27, 54, 83, 106, 113):
        starts = range(first_index, first_index + 81, 10)
        queries: list[LabeledSample] = [
            (night_paths[start + offset], str(start)) for start in starts for offset in range(5)
        ]
        queries += [
            (path, None) for index, path in enumerate(night_paths) if not first_index - 15 <= index < first_index + 100
        ]
        yield Trial("gardens", "night", {str(start): day_paths[start : start + 5] for start in starts}, queries)


def _generate_object_trials(data_directory: Path, rng: random.Random) -> Iterator[Trial]:
    """Household objects on the same few floors and tables."""
    paths = list(find_images(data_directory / "ukbench"))[:_UKBENCH_SPLIT_INDEX]
    objects = [paths[start : start + _UKBENCH_GROUP_SIZE] for start in range(0, len(paths), _UKBENCH_GROUP_SIZE)]
    for landmark_count, reference_count in ((40, 1), (40, 2), (10, 2), (4, 1)):
        enrolled_indices = rng.sample(range(60), landmark_count)
        queries: list[LabeledSample] = [
            (path, str(index)) for index in enrolled_indices for path in objects[index][reference_count:]
        ]
        queries += [(rng.choice(group), None) for index, group in enumerate(objects) if index not in enrolled_indices]
        references = {str(index): objects[index][:reference_count] for index in enrolled_indices}
        yield Trial("ukbench", "objects", references, queries)


def _generate_fixed_camera_trials(data_directory: Path, rng: random.Random) -> Iterator[Trial]:
    """Objects composited on one background, which must never be accepted by itself."""
    background_paths = list(find_images(data_directory / "tower"))
    object_paths = list(find_images(data_directory / "ukbench"))[_UKBENCH_SPLIT_INDEX:]
    for trial_index in range(32):
        background_path, size_fraction = rng.choice(background_paths), rng.uniform(0.4, 0.7)
        starts = rng.sample(range(0, len(object_paths), _UKBENCH_GROUP_SIZE), 13)
        # Half of the trials show each object from all viewpoints, and the others from only one.
        viewpoints = range(_UKBENCH_GROUP_SIZE) if trial_index < 16 else [0] * _UKBENCH_GROUP_SIZE
        objects = [
            [
                CompositeSample(background_path, object_paths[start + viewpoint], size_fraction, rng.getrandbits(32))
                for viewpoint in viewpoints
            ]
            for start in starts
        ]
        empty_scenes = [CompositeSample(background_path, None, size_fraction, rng.getrandbits(32)) for _ in range(6)]
        landmark_count = (5, 3, 5, 2)[trial_index // 2 % 4]
        queries: list[LabeledSample] = [
            (sample, str(index)) for index in range(landmark_count) for sample in objects[index][2:]
        ]
        queries += [(samples[0], None) for samples in objects[landmark_count:]]
        queries += [(sample, None) for sample in empty_scenes[2:]]
        references = {str(index): objects[index][:2] for index in range(landmark_count)}
        yield Trial(COMPOSITE_DATASET, "wall", references, queries, empty_scenes[:2] if trial_index % 2 else [])
