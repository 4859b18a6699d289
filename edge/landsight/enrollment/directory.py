"""Incremental enrollment of a directory of landmarks, and synchronisation of the index with it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from landsight.enrollment.directory_diff import DirectoryDiff, compare_directory
from landsight.enrollment.directory_scan import DirectoryScan
from landsight.enrollment.images import EncodedItem, encode_items, insert_photos
from landsight.enrollment.results import Skipped, Taught
from landsight.enrollment.spool import Spool
from landsight.enrollment.transaction import IndexUpdate, query_if_exists
from landsight.errors import IndexFileError
from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME
from landsight.index.history import record_change
from landsight.index.names import join_texts
from landsight.index.reader import IndexReader
from landsight.index.records import Provenance
from landsight.index.writer import IndexWriter


@dataclass(frozen=True)
class Removal:
    landmark: str
    file_name: str
    is_text: bool = False
    """If true, the landmark's text is deleted, and `file_name` is empty."""
    destination: str | None = None
    """The subdirectory that the photo has moved to."""


ConfirmRemovals = Callable[[Sequence[Removal]], object]
"""Called with what a sync is about to remove. It aborts the entire enrollment by raising."""


def enroll_directory(update: IndexUpdate, scan: DirectoryScan, confirm: ConfirmRemovals | None) -> Taught:
    """Synchronises, which includes removals, only if `confirm` is given."""
    encoded_items, unreadable = encode_items(update, scan.items)
    result = Taught(skipped=scan.skipped + unreadable)
    confirmed_removals: list[Removal] = []
    if confirm:
        plan = query_if_exists(
            update.path, lambda reader: _EnrollmentPlan(reader, scan, encoded_items, sync=True), None
        )
        if plan and plan.is_sync and (confirmed_removals := plan.removals):
            confirm(confirmed_removals)
    description = f"{'Synced' if confirm else 'Taught'} {scan.root}"
    with update.open_writer(recalibrate=True) as writer, record_change(writer, description) as recording:
        plan = _EnrollmentPlan(writer, scan, encoded_items, sync=confirm is not None)
        if plan.is_sync and not set(plan.removals) <= set(confirmed_removals):
            raise IndexFileError(f"Another program changed {update.path} meanwhile. Nothing was removed; sync again.")
        plan.apply_changes(writer, update.spool, result)
    result.change_id = recording.change.id if recording.change else None
    return result


class _EnrollmentPlan:
    """The changes that enrolling `scan` makes to one revision of the index."""

    def __init__(
        self, reader: IndexReader, scan: DirectoryScan, encoded_items: Sequence[EncodedItem], sync: bool
    ) -> None:
        self._scan, self._encoded_items = scan, encoded_items
        self._diff: DirectoryDiff = compare_directory(reader, scan, encoded_items)
        self._records_by_id = {record.id: record for record in reader.list_landmark_records()}
        photos, directory_photos = reader.list_photos(), set(self._diff.photos)
        self._shared_ids = {
            photo.landmark_id for photo in photos if photo.provenance.root_directory and photo not in directory_photos
        }
        """Landmarks whose text file may be in another directory."""
        removed_photos = {*self._diff.deletions, *self._diff.moves}
        retained_ids = {photo.landmark_id for photo in photos if photo not in removed_photos}
        # Of several duplicates of a new image, only the first is stored.
        new_provenances = {
            encoded.content_hash: encoded.item.provenance for encoded in reversed(encoded_items) if encoded.spool_handle
        }
        incoming_provenances = [*new_provenances.values(), *self._diff.moves.values()]
        retained_ids |= {self._diff.landmark_ids.get(provenance.landmark_name) for provenance in incoming_provenances}
        self._emptied_ids = self._records_by_id.keys() - retained_ids
        """Landmarks that a sync leaves without a photo."""
        self.removals = self._list_removals()
        enrolled_names = {photo.provenance.landmark_name for photo in directory_photos}
        emptied_paths = [path for name, path in scan.paths_without_images.items() if name in enrolled_names]
        self._blocking_paths = scan.unavailable_paths + emptied_paths if sync and self.removals else []
        self.is_sync = sync and not self._blocking_paths

    def apply_changes(self, writer: IndexWriter, spool: Spool, result: Taught) -> None:
        diff, landmark_ids = self._diff, self._diff.landmark_ids.copy()
        self._report_deferred_changes(result)
        # Until a sync applies a rename, new photos and texts under either name could be assigned to the wrong landmark.
        deferred_names = set() if self.is_sync else {*diff.former_names, *diff.former_names.values()}
        self._update_provenances(writer, deferred_names)
        if self.is_sync:
            self._rename_landmarks(writer, result)

        def get_or_create_landmark(provenance: Provenance) -> str | None:
            if (name := provenance.landmark_name) not in landmark_ids:
                landmark_ids[name] = writer.add_landmark(unique_name := writer.generate_unique_name(name))
                if unique_name != name:
                    result.notes.append(f"'{name}' is '{unique_name}' here, because another landmark has that name.")
            return landmark_ids[name]

        moved_counts = self._apply_removals(writer, get_or_create_landmark, result) if self.is_sync else Counter()
        encoded_items = [
            encoded for encoded in self._encoded_items if encoded.item.provenance.landmark_name not in deferred_names
        ]
        insert_photos(writer, spool, encoded_items, lambda item: get_or_create_landmark(item.provenance), result)
        result.added += moved_counts.total()
        result.known -= moved_counts.total()
        updated_names = {
            *result.landmarks,
            *(writer.get_landmark_record(landmark_id).name for landmark_id in moved_counts if landmark_id),
        }
        result.landmarks = sorted(updated_names, key=lambda name: (name.casefold(), name))
        current_ids = {name: landmark_id for name, landmark_id in landmark_ids.items() if name not in deferred_names}
        self._apply_texts(writer, current_ids, result)
        if self.is_sync:
            self._transfer_edited_texts(writer, landmark_ids, result)

    def _get_name(self, landmark_id: str | None) -> str:
        return self._records_by_id[landmark_id].name if landmark_id else NEGATIVES_DIRECTORY_NAME

    def _collect_file_texts(self, landmark_ids: dict[str, str | None]) -> dict[str, str]:
        """By landmark id, except where a text cannot be read. Merged landmarks have several subdirectories."""
        texts: defaultdict[str, list[str]] = defaultdict(list)
        unreadable_ids = set()
        for name, landmark_id in landmark_ids.items():
            if landmark_id and name in self._scan.texts:
                texts[landmark_id].append(self._scan.texts[name])
            else:
                unreadable_ids.add(landmark_id)
        return {
            landmark_id: join_texts(sorted(file_texts))
            for landmark_id, file_texts in texts.items()
            if landmark_id not in unreadable_ids
        }

    def _list_removals(self) -> list[Removal]:
        diff = self._diff
        removals = [Removal(self._get_name(photo.landmark_id), photo.provenance.file_name) for photo in diff.deletions]
        for photo, provenance in diff.moves.items():
            name = self._get_name(photo.landmark_id)
            removals.append(Removal(name, photo.provenance.file_name, destination=provenance.landmark_name))
        moving_ids = {
            photo.landmark_id
            for photo, provenance in diff.moves.items()
            if provenance.landmark_name != NEGATIVES_DIRECTORY_NAME
        }
        file_texts = self._collect_file_texts(diff.landmark_ids)
        for landmark_id, record in self._records_by_id.items():
            if record.text == record.file_text:
                is_removed = file_texts.get(landmark_id) == "" and landmark_id not in self._shared_ids
            else:
                is_removed = landmark_id in self._emptied_ids and landmark_id not in moving_ids
            if record.text and is_removed:
                removals.append(Removal(record.name, "", is_text=True))
        return removals

    def _report_deferred_changes(self, result: Taught) -> None:
        if self._blocking_paths:
            reason = (
                f"{self._blocking_paths[0]} is empty or cannot be read, so its disk may be absent. "
                "Connect the disk or delete that path, and sync again."
            )
            result.skipped.append(Skipped("the removals", reason))
        elif not self.is_sync:
            for name, former_name in self._diff.former_names.items():
                reason = f"It holds the photos that were taught as '{former_name}'. `teach --sync` follows a rename."
                result.skipped.append(Skipped(f"'{name}'", reason))
        if self.is_sync:
            for root, count in self._diff.other_roots.items():
                result.notes.append(
                    f"Kept {count:,} of the photos from {root}: a sync removes only what was taught from its own "
                    "directory, or from one that has moved there with most of its photos. Use `forget` for them."
                )

    def _update_provenances(self, writer: IndexWriter, deferred_names: set[str]) -> None:
        for photo in self._diff.photos:
            provenance = self._diff.locations.get(photo)
            if provenance is None or provenance.landmark_name in deferred_names:
                provenance = replace(photo.provenance, root_directory=self._scan.root)
            if provenance != photo.provenance:
                writer.set_provenance(photo.id, provenance)

    def _rename_landmarks(self, writer: IndexWriter, result: Taught) -> None:
        diff = self._diff
        new_names = {landmark_id: name for name in diff.former_names if (landmark_id := diff.landmark_ids[name])}
        new_names = {
            landmark_id: name for landmark_id, name in new_names.items() if name != self._get_name(landmark_id)
        }
        for landmark_id in new_names.keys() | self._emptied_ids:  # Two landmarks may be swapping names.
            writer.release_name(landmark_id)
        for landmark_id, name in new_names.items():
            writer.rename_landmark(landmark_id, name := writer.generate_unique_name(name))
            result.notes.append(f"Renamed '{self._get_name(landmark_id)}' to '{name}'.")

    def _apply_removals(
        self, writer: IndexWriter, get_landmark_id: Callable[[Provenance], str | None], result: Taught
    ) -> Counter[str | None]:
        """Returns the number of moved photos by the id of their new landmark."""
        moved_counts: Counter[str | None] = Counter()
        for photo in self._diff.deletions:
            writer.delete_photo(photo.id)
        for photo, provenance in self._diff.moves.items():
            writer.move_photo(photo, landmark_id := get_landmark_id(provenance))
            writer.set_provenance(photo.id, provenance)
            moved_counts[landmark_id] += 1
        result.removed = len(self._diff.deletions) + len(self._diff.moves)
        for name in sorted(map(self._get_name, self._emptied_ids)):
            result.notes.append(f"Removed the landmark '{name}', which has no photo left.")
        return moved_counts

    def _apply_texts(self, writer: IndexWriter, landmark_ids: dict[str, str | None], result: Taught) -> None:
        """An unchanged or deleted text file does not overwrite an edited text."""
        for landmark_id, text in self._collect_file_texts(landmark_ids).items():
            record = writer.get_landmark_record(landmark_id)
            if self.is_sync and landmark_id in self._emptied_ids:
                continue
            if text == record.file_text or (not text and (not self.is_sync or landmark_id in self._shared_ids)):
                continue
            if text or not record.has_edited_text:
                writer.set_text(landmark_id, text)
            writer.set_file_text(landmark_id, text)
            if text and record.has_edited_text and text != record.text:
                result.notes.append(f"Replaced the typed text of '{record.name}' with its changed text file.")

    def _transfer_edited_texts(self, writer: IndexWriter, landmark_ids: dict[str, str | None], result: Taught) -> None:
        """If all remaining photos of a landmark moved, append its edited text to the destination's."""
        destinations = {
            photo.landmark_id: landmark_id
            for photo, provenance in self._diff.moves.items()
            if (landmark_id := landmark_ids[provenance.landmark_name])
        }
        for landmark_id in sorted(self._emptied_ids & destinations.keys()):
            if (record := self._records_by_id[landmark_id]).has_edited_text:
                destination = writer.get_landmark_record(destinations[landmark_id])
                writer.append_text(destination.id, record.text)
                result.notes.append(f"Moved the text of '{record.name}' to '{destination.name}'.")
