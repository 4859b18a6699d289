"""Selection of the landmark that enrolled images are added to."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from landsight.enrollment.results import Taught
from landsight.errors import LandmarkError
from landsight.index.names import fold_name, generate_placeholder_name, map_ids_by_folded_name
from landsight.index.reader import IndexReader
from landsight.index.records import Landmark
from landsight.index.writer import IndexWriter

SelectLandmark = Callable[[IndexWriter, Taught], str | None]
"""Called under the write lock. Returns the landmark's id, or None for negative examples."""


def find_landmark(reader: IndexReader, name: str | Landmark) -> str | None:
    """The id of the landmark that enrolling under `name` adds to, or None if it would create one."""
    if not isinstance(name, Landmark):
        exact_id = reader.find_landmark_id(name)
        return exact_id or map_ids_by_folded_name(reader.list_landmark_records()).get(fold_name(name))
    if landmark_id := reader.resolve_landmark_id(name.id):
        return landmark_id
    raise LandmarkError(f"The landmark '{name.name}' was deleted. Undo that, or teach the photo under a name.")


def find_or_create_landmark(writer: IndexWriter, result: Taught, name: str | Landmark) -> str:
    """Letter case and spacing are ignored, because a duplicate landmark would halve the confidence of both."""
    if (landmark_id := find_landmark(writer, name)) is None:
        return writer.add_landmark(cast(str, name))
    if isinstance(name, str) and (existing_name := writer.get_landmark_record(landmark_id).name) != name:
        result.notes.append(f"Added '{name}' to '{existing_name}'.")
    return landmark_id


def create_placeholder_landmark(writer: IndexWriter, result: Taught) -> str:
    return writer.add_landmark(generate_placeholder_name(record.name for record in writer.list_landmark_records()))
