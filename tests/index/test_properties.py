"""Random operation sequences, checked against a dictionary model and against the invariants of import."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from landsight import LandmarkError
from support.indexes import build_numbered_index, draw_jpeg, read_photo_numbers, read_texts

pytestmark = pytest.mark.usefixtures("cached_encoding")

NAMES = st.sampled_from("abc")
OPERATIONS = st.one_of(
    st.tuples(st.just("teach"), NAMES, st.integers(0, 5)),
    st.tuples(st.just("teach"), NAMES, st.integers(0, 5)),
    st.tuples(st.just("rename"), NAMES, NAMES),
    st.tuples(st.just("forget"), NAMES),
    st.tuples(st.just("set_text"), NAMES, st.sampled_from(["", "one", "two"])),
)
OPERATION_SEQUENCES = st.lists(OPERATIONS, min_size=2, max_size=6)
limit_examples = settings(max_examples=15)


def apply_operations(index, operations):
    for method_name, name, *arguments in operations:
        with suppress(LandmarkError):
            getattr(index, method_name)(name, *([[draw_jpeg(arguments[0])]] if method_name == "teach" else arguments))


def read_all_numbers(index):
    return set().union(*read_photo_numbers(index).values())


@limit_examples
@given(st.lists(OPERATIONS, min_size=5, max_size=12))
def test_index_matches_dictionary_model_after_any_operations(operations):
    numbers_by_name, texts_by_name = {"a": {0}}, {}
    for operation in operations:
        match operation:
            case "teach", name, number if not any(number in numbers for numbers in numbers_by_name.values()):
                numbers_by_name.setdefault(name, set()).add(number)
            case "rename", name, new_name if name in numbers_by_name and new_name not in numbers_by_name:
                numbers_by_name[new_name] = numbers_by_name.pop(name)
                texts_by_name[new_name] = texts_by_name.pop(name, "")
            case "forget", name if name in numbers_by_name:
                del numbers_by_name[name]
                texts_by_name.pop(name, "")
            case "set_text", name, text if name in numbers_by_name:
                texts_by_name[name] = text
    with tempfile.TemporaryDirectory() as directory:
        index = build_numbered_index(Path(directory, "index"), a=[0])
        apply_operations(index, operations)
        assert read_photo_numbers(index) == numbers_by_name
        assert read_texts(index) == {name: text for name, text in texts_by_name.items() if text}


@limit_examples
@given(st.lists(OPERATION_SEQUENCES, min_size=2, max_size=3))
def test_import_mirrors_source_when_there_are_no_local_changes(sequences):
    with tempfile.TemporaryDirectory() as directory:
        remote = build_numbered_index(Path(directory, "remote"), a=[0])
        local = build_numbered_index(Path(directory, "local"))
        for operations in sequences:
            apply_operations(remote, operations)
            local.import_from(remote.path)
            assert (read_photo_numbers(local), read_texts(local)) == (read_photo_numbers(remote), read_texts(remote))


@limit_examples
@given(st.lists(st.tuples(OPERATION_SEQUENCES, OPERATION_SEQUENCES), min_size=2, max_size=2))
def test_import_preserves_local_photos_and_is_idempotent(sequence_pairs):
    with tempfile.TemporaryDirectory() as directory:
        remote = build_numbered_index(Path(directory, "remote"), a=[0])
        local = build_numbered_index(Path(directory, "local"), b=[1])
        imported_change_ids = set()
        for remote_operations, local_operations in sequence_pairs:
            apply_operations(remote, remote_operations)
            apply_operations(local, local_operations)
            local_photos = {photo for photo in local.photos() if photo.change_id not in imported_change_ids}
            imported_change_ids |= {photo.change_id for photo in remote.photos()}
            local.import_from(remote.path)
            assert local_photos <= set(local.photos())
            revision = local.revision
            local.import_from(remote.path)
            assert local.revision == revision
        local.import_from(remote.path, restore=True)
        assert read_all_numbers(remote) <= read_all_numbers(local)
