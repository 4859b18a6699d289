"""Label changes and wrong labels on two real image sequences, without and with debouncing.

python benchmarks/debounce.py DATA_DIRECTORY [--profile P] [--min-confidence C]

DATA_DIRECTORY contains gardens/{day_left,day_right,night_right}/ and tower/<floor>/, each with its frames in order.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from landsight import Index
from landsight.device.camera import Camera
from landsight.device.loop import Loop
from landsight.device.protocols import State
from landsight.frames.directories import find_images
from landsight.frames.pictures import read_frame
from landsight.recognition.profile_specs import DEFAULT_PROFILE_NAME
from landsight.settings.root import Settings
from landsight.sources.source import Source

SEGMENT_FRAME_COUNT = 20
"""The garden route is divided into segments of this length, and each is a landmark."""
TOLERANCE_FRAME_COUNT = 3
"""A segment's label is also correct for this many frames before and after it."""
TOWER_ENROLLMENT_STRIDE = 5


@dataclass
class ImageSequence:
    name: str
    reference_paths_by_label: dict[str, list[Path]]
    frame_paths: list[Path]
    correct_labels: list[set[str]]
    """One set per frame."""


def generate_garden_sequences(directory: Path) -> Iterator[ImageSequence]:
    reference_paths = list(find_images(directory / "day_left"))
    reference_paths_by_label = {
        f"segment {start}": reference_paths[start : start + SEGMENT_FRAME_COUNT : 2]
        for start in range(0, len(reference_paths), SEGMENT_FRAME_COUNT)
    }
    offsets = (-TOLERANCE_FRAME_COUNT, TOLERANCE_FRAME_COUNT)
    correct_labels = [
        {f"segment {(frame_number + offset) // SEGMENT_FRAME_COUNT * SEGMENT_FRAME_COUNT}" for offset in offsets}
        for frame_number in range(len(reference_paths))
    ]
    for name in ("day_right", "night_right"):
        frame_paths = list(find_images(directory / name))
        yield ImageSequence(f"gardens, {name}", reference_paths_by_label, frame_paths, correct_labels)


def generate_tower_sequences(directory: Path) -> Iterator[ImageSequence]:
    paths_by_floor = {floor.name: list(find_images(floor)) for floor in sorted(directory.iterdir())}
    queries = [
        (floor, path)
        for floor, paths in paths_by_floor.items()
        for frame_number, path in enumerate(paths)
        if frame_number % TOWER_ENROLLMENT_STRIDE
    ]
    floors = list(paths_by_floor)
    for name, enrolled_floors in (("all floors", floors), ("every other floor", floors[::2])):
        yield ImageSequence(
            f"tower, {name}",
            {floor: paths_by_floor[floor][::TOWER_ENROLLMENT_STRIDE] for floor in enrolled_floors},
            [path for _, path in queries],
            [{floor} for floor, _ in queries],
        )


def measure_sequence(index: Index, sequence: ImageSequence, settings: Settings) -> list[int]:
    """The counts of states, of wrong labels, of frames with a wrong label and of frames with a correct label."""
    states: list[State] = []
    source = Source(sequence.name, False, lambda: (read_frame(path) for path in sequence.frame_paths))
    Loop(index, Camera(source), settings, listener=states.append).run()
    end_frame_numbers = [state.frame_number for state in states[1:]] + [len(sequence.frame_paths)]
    labeled_spans = [
        (state, end) for state, end in zip(states, end_frame_numbers, strict=True) if state.label is not None
    ]
    is_frame_correct = [
        state.label in sequence.correct_labels[frame_number]
        for state, end in labeled_spans
        for frame_number in range(state.frame_number, end)
    ]
    wrong_count = sum(state.label not in sequence.correct_labels[state.frame_number] for state, _ in labeled_spans)
    return [len(states), wrong_count, is_frame_correct.count(False), is_frame_correct.count(True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--profile", default=DEFAULT_PROFILE_NAME)
    parser.add_argument("--min-confidence", type=float)
    options = parser.parse_args()
    print("| Sequence | Frames | Changes | Wrong labels | Frames with a wrong label | Frames with a correct label |")
    print("| --- " * 6 + "|")
    for sequence in (
        *generate_garden_sequences(options.data_directory / "gardens"),
        *generate_tower_sequences(options.data_directory / "tower"),
    ):
        with tempfile.TemporaryDirectory() as directory:
            index = Index(Path(directory, "index.landsight"), create=True, profile=options.profile)
            for label, paths in sequence.reference_paths_by_label.items():
                index.teach(label, paths)
            raw_counts, debounced_counts = (
                measure_sequence(index, sequence, Settings(steady=steady, min_confidence=options.min_confidence))
                for steady in (False, True)
            )
        cells = " | ".join(f"{raw} → {debounced}" for raw, debounced in zip(raw_counts, debounced_counts, strict=True))
        print(f"| {sequence.name} | {len(sequence.frame_paths)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
