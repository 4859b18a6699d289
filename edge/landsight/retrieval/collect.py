"""Adds the images in directories of any size to a codes-only index."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from landsight.errors import LandsightError, PictureError
from landsight.frames.directories import ErrorCallback, find_images
from landsight.frames.pictures import read_frame
from landsight.index import database
from landsight.parallel import map_images
from landsight.progress import Progress
from landsight.retrieval import embedding
from landsight.retrieval.hash_set import HashSet
from landsight.retrieval.store import BLOCK_IMAGE_COUNT, EncodedImage, open_store_for_reading, open_store_for_writing


@dataclass
class CollectResult:
    added_count: int = 0
    existing_count: int = 0
    skipped_count: int = 0


def collect_images(
    index_path: Path, directories: Sequence[Path], on_skip: Callable[[Path, LandsightError], None], progress: Progress
) -> CollectResult:
    """Add the images whose paths are not in the index. Each full block is committed, so an interrupted run resumes."""
    linear_hash, existing_paths = embedding.load_built_in_hash(), HashSet()
    if database.has_database(index_path):
        with open_store_for_reading(index_path) as store:
            linear_hash = store.read_hash()
            embedding.check_compatibility(linear_hash, index_path)
            existing_paths.update(path for block in store.read_blocks() for path in store.read_paths(block.id))
    result, image_count = CollectResult(), 0
    pending_images: list[EncodedImage] = []

    def record_skip(path: Path, error: LandsightError) -> None:
        result.skipped_count += 1
        on_skip(path, error)

    def compute_code(path: Path) -> bytes:
        return linear_hash.encode(embedding.compute_embedding(read_frame(path))).tobytes()

    def flush_pending_images() -> None:
        images = pending_images.copy()
        pending_images.clear()  # Otherwise the `finally` clause would repeat a failed write.
        with open_store_for_writing(index_path) as store:
            store.ensure_hash(linear_hash, "this run")
            store.append_block(images)
        result.added_count += len(images)

    # The directories are scanned twice, so that the paths are never all in memory. Only this scan reports errors.
    for path in _find_images(directories, record_skip):
        image_count += 1
        result.existing_count += os.fsencode(path) in existing_paths
    if not image_count:
        raise PictureError(f"There are no photos in {directories[0]}. Check the path.")

    new_paths = (path for path in _find_images(directories, lambda *_: None) if os.fsencode(path) not in existing_paths)
    new_count = image_count - result.existing_count
    try:
        for path, code in progress(map_images(compute_code, new_paths), new_count, "Collecting"):
            if isinstance(code, PictureError):
                record_skip(path, code)
            else:
                pending_images.append((os.fsencode(path), code))
            if len(pending_images) == BLOCK_IMAGE_COUNT:
                flush_pending_images()
    finally:
        if pending_images:
            flush_pending_images()
    if not result.added_count and not result.existing_count:
        raise PictureError("None of the photos can be read. Check the files.")
    return result


def _find_images(directories: Sequence[Path], on_error: ErrorCallback) -> Iterator[Path]:
    """Yield each image once, even if `directories` are repeated or nested."""
    roots = dict.fromkeys(directory.resolve() for directory in directories)
    for root in roots:
        if not any(parent in roots for parent in root.parents):
            yield from find_images(root, on_error)
