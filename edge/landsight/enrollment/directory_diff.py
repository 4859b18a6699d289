"""The difference between a directory and the photos that were enrolled from it. This module only reads."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from landsight.enrollment.directory_scan import DirectoryScan
from landsight.enrollment.images import EncodedItem
from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME
from landsight.index.names import fold_name, is_placeholder_name, map_ids_by_folded_name
from landsight.index.reader import IndexReader
from landsight.index.records import PhotoRecord, Provenance, map_photos_by_hash

_PhotoMatch = tuple[PhotoRecord, Provenance]
"""A stored photo and its file's current location."""


@dataclass
class DirectoryDiff:
    """Subdirectories are keyed by their current names."""

    photos: list[PhotoRecord] = field(default_factory=list)
    """The photos that were enrolled from this directory."""
    landmark_ids: dict[str, str | None] = field(default_factory=dict)
    """By subdirectory, regardless of the landmark's current name. A missing key needs a new landmark."""
    former_names: dict[str, str] = field(default_factory=dict)
    """By renamed subdirectory."""
    locations: dict[PhotoRecord, Provenance] = field(default_factory=dict)
    """For the photos that are still in their landmark's subdirectory."""
    moves: dict[PhotoRecord, Provenance] = field(default_factory=dict)
    deletions: list[PhotoRecord] = field(default_factory=list)
    other_roots: Counter[str] = field(default_factory=Counter)
    """For each other enrolled directory that has photos in common with this one, the number that it alone has."""


def compare_directory(reader: IndexReader, scan: DirectoryScan, encoded_items: Sequence[EncodedItem]) -> DirectoryDiff:
    stored_photos = reader.list_photos()
    photos_by_hash = map_photos_by_hash(stored_photos)
    matches = [
        (photo, encoded.item.provenance)
        for encoded in encoded_items
        if (photo := photos_by_hash.get(encoded.content_hash))
    ]
    diff = DirectoryDiff()
    _select_photos(diff, scan.root, stored_photos, matches)
    directory_photos = set(diff.photos)
    directory_matches = [match for match in matches if match[0] in directory_photos]
    _map_landmarks(diff, reader, scan, matches, directory_matches)

    for photo, provenance in reversed(directory_matches):
        if diff.landmark_ids.get(provenance.landmark_name, "a new landmark") == photo.landmark_id:
            diff.locations[photo] = provenance
    diff.moves = {photo: provenance for photo, provenance in reversed(directory_matches) if photo not in diff.locations}
    # An unreadable file does not count as deleted.
    readable = {encoded.item.source for encoded in encoded_items}
    unreadable = {
        (
            diff.former_names.get(item.provenance.landmark_name, item.provenance.landmark_name),
            item.provenance.file_name,
        ): item.provenance
        for item in scan.items
        if item.source not in readable
    }
    for photo in diff.photos:
        if photo in diff.locations or photo in diff.moves:
            continue
        if current_provenance := unreadable.get((photo.provenance.landmark_name, photo.provenance.file_name)):
            diff.locations[photo] = current_provenance
        else:
            diff.deletions.append(photo)
    return diff


def _select_photos(
    diff: DirectoryDiff, root: str, stored_photos: Sequence[PhotoRecord], matches: Sequence[_PhotoMatch]
) -> None:
    """A directory counts as moved to `root` if it no longer exists and most of its photos are in `matches`."""
    stored_counts = Counter(photo.provenance.root_directory for photo in stored_photos)
    roots = {root}
    for other_root, count in Counter(photo.provenance.root_directory for photo in dict(matches)).items():
        if other_root in ("", root):
            continue
        if 2 * count > stored_counts[other_root] and not Path(other_root).exists():
            roots.add(other_root)
        elif count < stored_counts[other_root]:
            diff.other_roots[other_root] = stored_counts[other_root] - count
    diff.photos = [photo for photo in stored_photos if photo.provenance.root_directory in roots]


def _map_landmarks(
    diff: DirectoryDiff,
    reader: IndexReader,
    scan: DirectoryScan,
    matches: Sequence[_PhotoMatch],
    directory_matches: Sequence[_PhotoMatch],
) -> None:
    """Map each subdirectory to a landmark by its photos, else by its enrollment history, else by its name."""
    records = reader.list_landmark_records()
    ids_by_name = {record.name: record.id for record in records}
    history = {
        provenance.landmark_name: photo.landmark_id
        for photo, provenance in matches
        if photo.provenance.landmark_name == provenance.landmark_name
        or photo.landmark_id == ids_by_name.get(provenance.landmark_name, "")
    }
    history |= {photo.provenance.landmark_name: photo.landmark_id for photo in diff.photos}
    for name, former_name in _detect_renames(directory_matches):
        # If `name` is that of a landmark with another source, the photos move into it instead.
        is_available = name in history or ids_by_name.get(name) in (None, history[former_name])
        if is_available and history[former_name] and name not in diff.former_names:
            diff.former_names[name] = former_name

    names = {item.provenance.landmark_name for item in scan.items}
    renamed_ids = {history[former_name] for former_name in diff.former_names.values()}
    former_names = set(diff.former_names.values())
    # Subdirectories whose names differ only in letter case are distinct landmarks.
    ids_by_folded_name = map_ids_by_folded_name(record for record in records if record.name not in names)
    for name in names:
        if name == NEGATIVES_DIRECTORY_NAME:
            diff.landmark_ids[name] = None
        elif name in diff.former_names or (name in history and name not in former_names):
            diff.landmark_ids[name] = history[diff.former_names.get(name, name)]
        elif not is_placeholder_name(name):
            landmark_id = ids_by_name.get(name) or ids_by_folded_name.get(fold_name(name))
            if landmark_id and landmark_id not in renamed_ids:
                diff.landmark_ids[name] = landmark_id


def _detect_renames(matches: Sequence[_PhotoMatch]) -> list[tuple[str, str]]:
    """Pairs of a name and a former name, most probable first.

    Most of the former subdirectory's remaining photos are under the new name, and neither retains any of its own.
    """
    destinations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for photo, name in dict.fromkeys((photo, provenance.landmark_name) for photo, provenance in matches):
        destinations[photo.provenance.landmark_name][name] += 1
    unchanged = {name for name, counts in destinations.items() if name in counts} | {NEGATIVES_DIRECTORY_NAME}
    candidates = []
    for former_name, counts in destinations.items():
        name, count = counts.most_common(1)[0]
        if 2 * count > counts.total() and not {name, former_name} & unchanged:
            candidates.append((-count, name, former_name))
    return [(name, former_name) for _, name, former_name in sorted(candidates)]
