"""Import of other indexes: they are verified, re-encoded if necessary, and merged in one transaction."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from landsight.enrollment.transaction import IndexUpdate, run_update
from landsight.index.backup import replace_atomically
from landsight.index.history import record_change
from landsight.index.leftovers import choose_damaged_path
from landsight.index.merge import GetDescriptors, ImportResult, merge_indexes
from landsight.index.reader import IndexReader, open_reader
from landsight.index.salvage import copy_intact_records
from landsight.progress import Progress
from landsight.recognition.profiles import Profile


def import_indexes(update: IndexUpdate, source_paths: Sequence[Path], restore: bool, description: str) -> ImportResult:
    with (
        _open_sources(update, source_paths) as sources,
        update.open_writer() as writer,
        record_change(writer, description, include_additions=True),
    ):
        return merge_indexes(writer, sources, restore)


def repair_index(path: Path, profile: Profile, source_paths: Sequence[Path], progress: Progress) -> ImportResult:
    """Replace the damaged index at `path` with its intact records plus `source_paths`, and keep a copy of it."""

    def rebuild_index(update: IndexUpdate) -> tuple[int, ImportResult]:
        with _open_sources(update, source_paths) as sources, update.open_writer() as writer:
            return copy_intact_records(path, writer, profile.encode_photo), merge_indexes(writer, sources, restore=True)

    damaged_path = choose_damaged_path(path)
    with replace_atomically(path.resolve(), path) as temporary_path:
        intact_count, result = run_update(temporary_path, lambda metadata: profile, progress, rebuild_index)
        shutil.copy(path, damaged_path)
    result.notes.insert(
        0,
        f"The index was damaged, and was rebuilt from the imported file and its own intact photos ({intact_count:,}). "
        f"The damaged file is kept as {damaged_path.name}.",
    )
    return result


@contextmanager
def _open_sources(update: IndexUpdate, paths: Sequence[Path]) -> Iterator[list[tuple[IndexReader, GetDescriptors]]]:
    with ExitStack() as stack:
        readers = [stack.enter_context(open_reader(path)) for path in paths]
        for reader in readers:
            reader.verify_all(update.progress)
        yield [(reader, _prepare_descriptors(update, reader)) for reader in readers]


def _prepare_descriptors(update: IndexUpdate, source: IndexReader) -> GetDescriptors:
    if source.get_metadata().fingerprint == update.profile.compute_fingerprint():
        return lambda photo: source.read_descriptors(photo.id)
    photos_by_hash = update.map_stored_photos_by_hash()
    new_photos = [photo for photo in source.list_photos() if not photo.find_duplicate(photos_by_hash)]
    return partial(update.reencode_photos(source.path, new_photos), source)
