"""Seeded random sequences of all operations on three indexes. No photo or edited text may be lost unreported."""

import random
import shutil
from contextlib import suppress

import pytest

from landsight import Index, LandmarkError, PictureError
from support.indexes import draw_jpeg, read_photo_numbers, read_texts, write_files

pytestmark = pytest.mark.usefixtures("cached_encoding")

NAMES = ["a", "b", "c", "d", "Landmark 1"]
PHOTO_COUNT = 12
STEP_COUNT = 40
SEEDS = range(10)


class Device:
    def __init__(self, root_directory, name, rng):
        self.rng = rng
        self.index = Index(root_directory / name, create=True, profile="classic")
        self.directory, self.backup_path = root_directory / f"{name} photos", root_directory / f"{name} backup"
        self.names_by_number = {rng.randrange(PHOTO_COUNT): rng.choice(NAMES) for _ in range(4)}
        self.file_texts = {}
        self.enrolled_numbers, self.edited_texts = set(), set()
        """The photos and texts that were entered directly on this device, and have not been deleted."""
        self.sync_directory()
        self.index.backup(self.backup_path)

    def get_state(self):
        return read_photo_numbers(self.index), read_texts(self.index)

    def get_numbers(self):
        return set().union(*read_photo_numbers(self.index).values())

    def get_paragraphs(self):
        return {paragraph for text in read_texts(self.index).values() for paragraph in text.split("\n\n")}

    def choose_name(self):
        return self.rng.choice([landmark.name for landmark in self.index.landmarks()] or NAMES)

    def generate_text(self):
        return f"text {self.rng.getrandbits(32)}"

    def sync_directory(self):
        shutil.rmtree(self.directory, ignore_errors=True)
        files = {f"{name}/{number}.jpg": number for number, name in self.names_by_number.items()}
        files |= {
            f"{name}/about.txt": text for name, text in self.file_texts.items() if name in self.names_by_number.values()
        }
        removals = []
        return self.index.teach_folder(write_files(self.directory, files), sync=removals.extend), removals


def enroll_photo(device, other_device):
    number = device.rng.randrange(PHOTO_COUNT)
    if device.index.teach(device.rng.choice(NAMES), draw_jpeg(number)).added:
        device.enrolled_numbers.add(number)
    return set(), set()


def rename_landmark(device, other_device):
    device.index.rename(device.choose_name(), device.rng.choice(NAMES))
    return set(), set()


def merge_landmarks(device, other_device):
    device.index.merge_landmarks(device.choose_name(), device.choose_name())
    return set(), set()


def set_text(device, other_device):
    name, text = device.choose_name(), device.generate_text() if device.rng.random() < 0.8 else ""
    device.index.set_text(name, text)
    device.edited_texts.add(text)
    return set(), {name}


def delete_landmark(device, other_device):
    name = device.choose_name()
    numbers = read_photo_numbers(device.index).get(name)
    device.index.forget(name)
    return numbers, {name}


def edit_and_sync_directory(device, other_device):
    rng, (first_name, second_name) = device.rng, device.rng.sample(NAMES, 2)
    match rng.randrange(5):
        case 0:
            swapped_names = {first_name: second_name, second_name: first_name}
            device.names_by_number = {
                number: swapped_names.get(name, name) for number, name in device.names_by_number.items()
            }
            device.file_texts = {swapped_names.get(name, name): text for name, text in device.file_texts.items()}
        case 1 if len(device.names_by_number) > 1:
            del device.names_by_number[rng.choice(list(device.names_by_number))]
        case 2:
            device.file_texts[rng.choice(list(device.names_by_number.values()))] = device.generate_text()
        case 3:
            device.file_texts.clear()
        case _:
            device.names_by_number[rng.randrange(PHOTO_COUNT)] = first_name
    old_numbers_by_name, old_texts = device.get_state()
    old_landmarks = device.index.landmarks()
    result, removals = device.sync_directory()
    assert set(device.names_by_number) <= device.get_numbers()
    reported_names = {removal.landmark for removal in removals if removal.is_text}
    current_names = {landmark.id: landmark.name for landmark in device.index.landmarks()}
    reported_names |= {
        landmark.name
        for landmark in old_landmarks
        if f"Replaced the typed text of '{current_names.get(landmark.id)}'" in " ".join(result.notes)
    }
    # A text that came from a file may change with that file without a report.
    reported_names |= {name for name, text in old_texts.items() if not device.edited_texts & set(text.split("\n\n"))}
    listed_names = {removal.landmark for removal in removals if not removal.is_text}
    listed_numbers = {number for name in listed_names for number in old_numbers_by_name[name]}
    return listed_numbers - set(device.names_by_number) - device.enrolled_numbers, reported_names


def import_index(device, other_device, *, paths=None, restore=False):
    paths = paths or [other_device.index.path]
    old_numbers, old_landmarks = device.get_numbers(), device.index.landmarks()
    result = device.index.import_from(*paths, restore=restore)
    lost_numbers = old_numbers - device.get_numbers()
    source_numbers = {
        number for path in paths for numbers in read_photo_numbers(Index(path)).values() for number in numbers
    }
    assert len(lost_numbers) == result.removed
    assert not lost_numbers & (source_numbers | device.enrolled_numbers)
    assert source_numbers <= device.get_numbers() or (result.left_out and not restore)
    if len(paths) == 1:
        state = device.get_state()
        device.index.import_from(*paths)
        assert device.get_state() == state, "import must be idempotent"
    notes = " ".join(note for note in result.notes if note.startswith(("Re", "Moved")))
    current_names = {landmark.id: landmark.name for landmark in device.index.landmarks()}
    reported_names = {
        landmark.name
        for landmark in old_landmarks
        if any(f"text of '{name}'" in notes for name in (landmark.name, current_names.get(landmark.id)))
        or (f"the landmark '{landmark.name}'" in notes and landmark.text not in device.edited_texts - {""})
    }
    return lost_numbers, reported_names


def merge_indexes(device, other_device):
    return import_index(
        device, other_device, paths=device.rng.sample([other_device.index.path, other_device.backup_path], 2)
    )


def restore_backup(device, other_device):
    return import_index(
        device, other_device, paths=[device.rng.choice([device, other_device]).backup_path], restore=True
    )


def back_up_index(device, other_device):
    device.index.backup(device.backup_path)
    return set(), set()


# Each returns the numbers of the photos that it may delete, and the names of the landmarks whose text it may delete.
OPERATIONS = [
    enroll_photo,
    rename_landmark,
    merge_landmarks,
    set_text,
    set_text,
    delete_landmark,
    edit_and_sync_directory,
    edit_and_sync_directory,
    import_index,
    import_index,
    merge_indexes,
    restore_backup,
    back_up_index,
]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_loss_is_requested_or_reported_and_can_be_undone(tmp_path, seed):
    rng = random.Random(seed)
    devices = [Device(tmp_path, name, rng) for name in ("laptop", "hall 1", "hall 2")]
    loss_count = 0
    for step in range(STEP_COUNT):
        operation, (device, other_device) = rng.choice(OPERATIONS), rng.sample(devices, 2)
        context = f"step {step}: {operation.__name__} on {device.index.path.name}"
        old_state, old_numbers, old_changes = device.get_state(), device.get_numbers(), device.index.list_changes()
        deletable_numbers, deletable_names = set(), set()
        with suppress(LandmarkError, PictureError):
            deletable_numbers, deletable_names = operation(device, other_device)

        new_state, paragraphs = device.get_state(), device.get_paragraphs()
        lost_numbers = old_numbers - device.get_numbers()
        lost_names = {name for name, text in old_state[1].items() if not set(text.split("\n\n")) <= paragraphs}
        assert lost_numbers <= deletable_numbers, context
        assert lost_names <= deletable_names, context
        device.enrolled_numbers -= lost_numbers
        device.edited_texts &= paragraphs
        if lost_numbers or lost_names:
            loss_count += 1
            assert device.index.list_changes() != old_changes, context
        if device.index.list_changes() != old_changes and rng.random() < 0.5:
            device.index.undo()
            assert device.get_state() == old_state, context
            device.index.redo()
            assert device.get_state() == new_state, context
    assert loss_count > 0
