"""Merges remote indexes into the local one, repeatedly, while all of them continue to change.

Every photo, name and text has a random change id, and an index retains every change id that it has seen. Of two
different values, the older is the one whose change id the other index has seen, so no clock is needed.
`lineage` evaluates that rule, and this module applies the results to landmarks and photos.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from landsight.frames.landmark_directories import NEGATIVES_DIRECTORY_NAME
from landsight.index.lineage import Lineage
from landsight.index.names import fold_name, get_temporary_name, is_placeholder_name, map_ids_by_folded_name
from landsight.index.reader import IndexReader
from landsight.index.records import NO_CHANGE_ID, LandmarkRecord, PhotoDescriptors, PhotoRecord, map_photos_by_hash
from landsight.index.writer import IndexWriter
from landsight.text import format_count, format_counts

GetDescriptors = Callable[[PhotoRecord], PhotoDescriptors]
"""Returns the descriptors of a remote photo for the local profile."""


@dataclass
class ImportResult:
    """The result of an import or a merge. The integers are photo counts."""

    added: int = 0
    known: int = 0
    """Photos that were in the index already."""
    removed: int = 0
    """Photos that an earlier revision of the file supplied, and that it has since deleted."""
    left_out: int = 0
    """Photos that were deleted locally, and that only `restore` imports."""
    notes: list[str] = field(default_factory=list)
    """One sentence for each rename, deletion or conflict."""

    def format_summary(self) -> str:
        counts = {"known already": self.known, "removed": self.removed, "left out": self.left_out}
        return format_counts(f"Brought in {format_count(self.added, 'new photo')}", counts)

    def to_json(self) -> dict[str, object]:
        return {
            "added": self.added,
            "known": self.known,
            "removed": self.removed,
            "left_out": self.left_out,
            "notes": self.notes,
        }


@dataclass(frozen=True)
class _Batch:
    """State common to all files of one import, so that the result is their union regardless of their order."""

    is_restore: bool
    initial_change_ids: set[int]
    remote_photos_by_hash: dict[str, PhotoRecord]
    remote_text_change_ids: set[int]
    result: ImportResult


def merge_indexes(
    writer: IndexWriter, sources: Sequence[tuple[IndexReader, GetDescriptors]], restore: bool
) -> ImportResult:
    photos_by_hash = map_photos_by_hash(photo for reader, _ in sources for photo in reader.list_photos())
    text_change_ids = {landmark.text_change_id for reader, _ in sources for landmark in reader.list_landmark_records()}
    batch = _Batch(restore, set(writer.get_change_ids()), photos_by_hash, text_change_ids, ImportResult())
    for reader, get_descriptors in sources:
        _IndexMerge(writer, reader, batch).run(get_descriptors)
    batch.result.notes = list(dict.fromkeys(batch.result.notes))
    return batch.result


class _IndexMerge:
    """Merges the index of `remote_reader` into that of `writer`."""

    def __init__(self, writer: IndexWriter, remote_reader: IndexReader, batch: _Batch) -> None:
        self._writer, self._remote_reader, self._batch, self._result = writer, remote_reader, batch, batch.result
        self._add_note = batch.result.notes.append
        self._lineage = Lineage(writer, remote_reader, batch.initial_change_ids)
        self._remote_landmarks = {landmark.id: landmark for landmark in remote_reader.list_landmark_records()}
        self._remote_photos = remote_reader.list_photos()
        # Both hold the state before this merge.
        self._local_landmarks = {landmark.id: landmark for landmark in writer.list_landmark_records()}
        self._local_photos = writer.list_photos()
        local_photos_by_hash = map_photos_by_hash(self._local_photos)
        self._local_duplicates = {
            remote: local for remote in self._remote_photos if (local := remote.find_duplicate(local_photos_by_hash))
        }
        """Local photos by the remote photos of the same image."""
        equivalent_ids = writer.get_aliases() | {local_id: local_id for local_id in self._local_landmarks}
        equivalent_ids |= {
            remote_id: alias_id
            for alias_id, remote_id in remote_reader.get_aliases().items()
            if alias_id in self._local_landmarks and remote_id not in equivalent_ids
        }
        self._local_ids_by_remote_id = {
            remote_id: equivalent_ids[remote_id] for remote_id in self._remote_landmarks if remote_id in equivalent_ids
        }
        self._recreated_ids: set[str] = set()
        """Local landmarks that replace a deleted one which the remote index still has."""

    def run(self, get_descriptors: GetDescriptors) -> None:
        """Names are released before new landmarks take them, and photos are deleted after the new ones are added."""
        self._match_by_photos()
        deleted_photos = self._find_remotely_deleted_photos()
        self._release_unused_names(deleted_photos)
        self._apply_renames()
        self._match_by_name()
        primary_landmarks = self._map_primary_landmarks()
        for remote_id, local_id in self._local_ids_by_remote_id.items():
            is_primary = primary_landmarks[local_id].id == remote_id
            self._merge_text(self._remote_landmarks[remote_id], self._writer.get_landmark_record(local_id), is_primary)
        moves = self._add_photos(get_descriptors)
        self._apply_deletions_and_moves(deleted_photos, moves)
        if self._batch.is_restore:
            self._restore_names_and_order(primary_landmarks)
        self._lineage.save()

    def _get_name(self, local_id: str | None) -> str:
        if local_id is None:
            return NEGATIVES_DIRECTORY_NAME
        name = self._writer.get_landmark_record(local_id).name
        return self._local_landmarks[local_id].name if name == get_temporary_name(local_id) else name

    def _is_edited_locally(self, local_id: str | None) -> bool:
        """Whether the landmark has a locally written text, or a local name that the remote index has not seen."""
        if (landmark := self._local_landmarks.get(local_id or "")) is None:
            return False
        has_local_text = bool(landmark.text) and self._lineage.is_local(landmark.text_change_id)
        return has_local_text or not self._lineage.is_replaceable(landmark.name_change_id)

    def _is_importable(self, remote: PhotoRecord) -> bool:
        return self._batch.is_restore or self._lineage.is_never_stored(remote.change_id)

    def _is_movable(self, remote: PhotoRecord) -> bool:
        """Whether the landmark of `remote` takes precedence over that of its local duplicate."""
        local = self._local_duplicates[remote]
        return self._lineage.is_unseen(remote.change_id) and self._lineage.is_replaceable(local.change_id)

    def _link_landmarks(self, remote: LandmarkRecord, local_id: str) -> None:
        self._local_ids_by_remote_id[remote.id] = local_id
        self._writer.add_alias(remote.id, local_id)
        if not self._lineage.is_unseen(remote.name_change_id):
            self._recreated_ids.add(local_id)

    def _map_primary_landmarks(self) -> dict[str, LandmarkRecord]:
        """Map each local id to the remote landmark that may rename it.

        Locally merged landmarks correspond to several remote ones, of which the one with the same id has priority.
        """
        id_pairs = sorted(self._local_ids_by_remote_id.items(), key=lambda pair: pair[0] == pair[1])
        return {local_id: self._remote_landmarks[remote_id] for remote_id, local_id in id_pairs}

    def _match_by_photos(self) -> None:
        """A landmark that was deleted and enrolled again, in either index, has a new id but the same photos."""
        votes: Counter[tuple[str, str]] = Counter()
        for remote, local in self._local_duplicates.items():
            if remote.landmark_id and local.landmark_id:
                remote_name = self._remote_landmarks[remote.landmark_id].name
                has_same_name = remote_name == self._local_landmarks[local.landmark_id].name
                is_restored = self._batch.is_restore and not self._lineage.is_unseen(remote.change_id)
                votes[remote.landmark_id, local.landmark_id] += self._is_movable(remote) or is_restored or has_same_name
        remote_photo_counts = Counter(photo.landmark_id for photo in self._remote_photos)
        local_photo_counts = Counter(photo.landmark_id for photo in self._local_photos)
        matched_local_ids = set(self._local_ids_by_remote_id.values())
        for (remote_id, local_id), vote_count in (+votes).most_common():
            if remote_id in self._local_ids_by_remote_id or local_id in matched_local_ids:
                continue
            same_name_id = self._writer.find_landmark_id(self._remote_landmarks[remote_id].name)
            is_local_majority = 2 * vote_count > local_photo_counts[local_id]
            is_remote_majority = 2 * vote_count > remote_photo_counts[remote_id]
            if is_remote_majority or same_name_id == local_id or (is_local_majority and not same_name_id):
                self._link_landmarks(self._remote_landmarks[remote_id], local_id)
                matched_local_ids.add(local_id)

    def _find_remotely_deleted_photos(self) -> list[PhotoRecord]:
        """The local photos that the remote index supplied and has since deleted."""
        deleted_photos = []
        for photo in self._local_photos:
            if photo.find_duplicate(self._batch.remote_photos_by_hash):
                continue
            if self._lineage.is_deleted_by_source(photo.change_id):
                deleted_photos.append(photo)
            elif self._lineage.is_seen_remotely(photo.change_id):
                is_local = self._lineage.is_local(photo.change_id)
                reason = "were taught or restored here" if is_local else "came from another file"
                name = self._get_name(photo.landmark_id)
                self._add_note(f"Kept photos of '{name}' that the file has forgotten, because they {reason}.")
        return deleted_photos

    def _release_unused_names(self, deleted_photos: Sequence[PhotoRecord]) -> None:
        """Release the names of the unmatched and unedited landmarks that this merge will leave empty."""
        moved_photos = (local for remote, local in self._local_duplicates.items() if self._is_movable(remote))
        outgoing_photos = {*deleted_photos, *moved_photos}
        nonempty_ids = {photo.landmark_id for photo in self._local_photos if photo not in outgoing_photos}
        for local_id in self._local_landmarks.keys() - nonempty_ids - set(self._local_ids_by_remote_id.values()):
            if not self._is_edited_locally(local_id):
                self._writer.release_name(local_id)

    def _apply_renames(self) -> None:
        landmarks = {landmark.id: landmark for landmark in self._writer.list_landmark_records()}
        renames: dict[str, LandmarkRecord] = {}
        for local_id, remote in self._map_primary_landmarks().items():
            if not self._lineage.is_unseen(remote.name_change_id):
                continue
            local = landmarks[local_id]
            if remote.name == local.name or self._lineage.is_replaceable(local.name_change_id):
                renames[local_id] = remote
            else:
                self._add_note(f"Kept the name '{local.name}', which was given here. The file has '{remote.name}'.")
        # A rejected rename leaves its old name in use, which may conflict with another rename.
        while True:
            retained_names = {landmarks[local_id].name for local_id in landmarks.keys() - renames}
            if not (rejected_ids := [local_id for local_id in renames if renames[local_id].name in retained_names]):
                break
            for local_id in rejected_ids:
                rejected_name = renames.pop(local_id).name
                self._add_note(f"Kept the name '{landmarks[local_id].name}': there is another '{rejected_name}' here.")
        for local_id in renames:  # Two landmarks may be swapping names.
            self._writer.release_name(local_id)
        for local_id, remote in renames.items():
            local = landmarks[local_id]
            self._writer.upsert_landmark(replace(local, name=remote.name, name_change_id=remote.name_change_id))
            if remote.name != local.name:
                self._add_note(f"Renamed '{local.name}' to '{remote.name}'.")

    def _match_by_name(self) -> None:
        """A remote landmark without importable photos was deleted locally, so a local one with its name is another."""
        importable_ids = {photo.landmark_id for photo in self._remote_photos if self._is_importable(photo)}
        local_ids_by_folded_name = map_ids_by_folded_name(self._writer.list_landmark_records())
        remote_ids_by_folded_name = map_ids_by_folded_name(self._remote_landmarks.values())
        for remote in self._remote_landmarks.values():
            is_matched = remote.id in self._local_ids_by_remote_id
            if is_matched or remote.id not in importable_ids or is_placeholder_name(remote.name):
                continue
            folded_name = fold_name(remote.name)
            unambiguous_id = remote_ids_by_folded_name[folded_name] and local_ids_by_folded_name.get(folded_name)
            if local_id := self._writer.find_landmark_id(remote.name) or unambiguous_id:
                self._link_landmarks(remote, local_id)
                local = self._writer.get_landmark_record(local_id)
                self._writer.upsert_landmark(replace(local, name_change_id=remote.name_change_id))
                if local.name != remote.name:
                    self._add_note(f"Added '{remote.name}' to '{local.name}'.")

    def _merge_text(self, remote: LandmarkRecord, local: LandmarkRecord, is_primary: bool) -> None:
        lineage, is_unseen = self._lineage, self._lineage.is_unseen(remote.text_change_id)
        if remote.text == local.text:
            if is_unseen and lineage.is_replaceable(local.text_change_id):
                self._copy_text(remote, local)
        elif not remote.text:
            # A landmark that was remotely deleted and enrolled again has lost its text without a change id.
            is_cleared = is_primary and (is_unseen or remote.text_change_id == NO_CHANGE_ID)
            if (
                is_cleared
                and lineage.is_deleted_by_source(local.text_change_id)
                and local.text_change_id not in self._batch.remote_text_change_ids
            ):
                self._copy_text(remote, local)
                self._add_note(f"Removed the text of '{local.name}', which the file has deleted.")
            elif is_unseen:
                self._add_note(f"Kept the text of '{local.name}', which the file has deleted.")
        elif lineage.is_replaceable(local.text_change_id) and (
            is_unseen or (not local.text and lineage.is_never_stored(remote.text_change_id))
        ):
            self._copy_text(remote, local)
            if local.text:
                self._add_note(f"Replaced the text of '{local.name}'.")
        elif self._batch.is_restore and (
            not local.text or (local.id in self._recreated_ids and not local.has_edited_text)
        ):
            self._writer.set_text(local.id, remote.text)
            self._add_note(f"{'Replaced' if local.text else 'Restored'} the text of '{local.name}'.")
        elif is_unseen or self._batch.is_restore:
            self._add_note(f"Kept the text of '{local.name}', which was written here. The file has another.")

    def _copy_text(self, remote: LandmarkRecord, local: LandmarkRecord) -> None:
        self._writer.upsert_landmark(
            replace(local, text=remote.text, text_change_id=remote.text_change_id, file_text=remote.file_text)
        )
        self._lineage.attribute_to_remote(remote.text_change_id)

    def _add_photos(self, get_descriptors: GetDescriptors) -> dict[PhotoRecord, PhotoRecord]:
        """Return the pending moves: a map from local photos to their remote duplicates in other landmarks."""
        moves = {}
        for remote in self._remote_photos:
            name = self._remote_landmarks[remote.landmark_id].name if remote.landmark_id else NEGATIVES_DIRECTORY_NAME
            if local := self._local_duplicates.get(remote):
                expected_id = self._local_ids_by_remote_id.get(remote.landmark_id or "", remote.landmark_id)
                if local.landmark_id == expected_id or not self._lineage.is_unseen(remote.change_id):
                    self._result.known += 1
                    self._lineage.attribute_to_creator(local.change_id)
                elif self._is_movable(remote):
                    moves[local] = remote
                else:
                    local_name = self._get_name(local.landmark_id)
                    self._add_note(f"Kept photos as '{local_name}' that the file has as '{name}'.")
            elif self._is_importable(remote):
                is_restored = not self._lineage.is_never_stored(remote.change_id)
                # A restored photo gets a new change id, so that no other index's record of its deletion applies.
                change_id = None if is_restored else remote.change_id
                jpeg = self._remote_reader.read_reference_jpeg(remote.id)
                local_id = self._get_or_create_landmark(remote.landmark_id)
                added_photo = self._writer.add_photo(
                    local_id, remote.original_hash, remote.provenance, jpeg, get_descriptors(remote), change_id
                )
                self._lineage.attribute_to_remote(added_photo.change_id, remote.change_id if is_restored else None)
                self._result.added += 1
            else:
                self._result.left_out += 1
                self._add_note(f"Left out photos of '{name}' that were forgotten here.")
        return moves

    def _apply_deletions_and_moves(
        self, deleted_photos: Sequence[PhotoRecord], moves: dict[PhotoRecord, PhotoRecord]
    ) -> None:
        """An empty landmark is deleted, so a locally edited one retains its photos if it would lose all of them."""
        destination_ids = {local: self._get_or_create_landmark(remote.landmark_id) for local, remote in moves.items()}
        outgoing_photos, photos = {*deleted_photos, *moves}, self._writer.list_photos()
        while True:
            nonempty_ids = {photo.landmark_id for photo in photos if photo not in outgoing_photos}
            nonempty_ids |= {destination_ids[photo] for photo in moves if photo in outgoing_photos}
            emptied_ids = {photo.landmark_id for photo in outgoing_photos} - nonempty_ids
            if not (protected_ids := set(filter(self._is_edited_locally, emptied_ids))):
                break
            outgoing_photos = {photo for photo in outgoing_photos if photo.landmark_id not in protected_ids}
            for name in sorted(map(self._get_name, protected_ids)):
                self._add_note(
                    f"Kept '{name}', which the file no longer has, because its name or text was edited here."
                )
        for photo in sorted(outgoing_photos, key=lambda photo: photo.id):
            name = self._get_name(photo.landmark_id)
            if photo in moves:
                # A locally enrolled photo remains a local change.
                change_id = None if self._lineage.is_local(photo.change_id) else moves[photo].change_id
                self._writer.move_photo(photo, destination_ids[photo], change_id)
                self._lineage.attribute_to_remote(change_id or NO_CHANGE_ID)
                self._result.added += 1
                self._add_note(f"Moved photos from '{name}' to '{self._get_name(destination_ids[photo])}'.")
            else:
                self._writer.delete_photo(photo.id)
                self._result.removed += 1
                self._add_note(f"Removed photos of '{name}' that the file has forgotten.")
        for name in sorted(map(self._get_name, emptied_ids - {None})):
            self._add_note(f"Removed the landmark '{name}', which has no photo left.")
        self._writer.delete_empty_landmarks()

    def _restore_names_and_order(self, primary_landmarks: dict[str, LandmarkRecord]) -> None:
        """The remote photos are ordered first, because a landmark's first photo is the one that is displayed."""
        positions = {content_hash: photo.id for content_hash, photo in map_photos_by_hash(self._remote_photos).items()}
        for local_id, remote in primary_landmarks.items():
            photos = self._writer.list_landmark_photos(local_id)
            if not photos:
                continue
            ordered_photos = sorted(photos, key=lambda photo: positions.get(photo.original_hash, float("inf")))
            if ordered_photos != photos:
                for photo in ordered_photos:
                    self._writer.move_photo_to_end(photo)
            if (name := self._get_name(local_id)) == remote.name:
                continue
            if local_id in self._recreated_ids and not self._writer.find_landmark_id(remote.name):
                self._writer.rename_landmark(local_id, remote.name)
                self._add_note(f"Renamed '{name}' to '{remote.name}'.")
            elif not self._lineage.is_unseen(remote.name_change_id):
                self._add_note(f"Kept the newer name '{name}'. The file has '{remote.name}'.")

    def _get_or_create_landmark(self, remote_id: str | None) -> str | None:
        """The local id for `remote_id`."""
        if remote_id is None:
            return None
        if remote_id not in self._local_ids_by_remote_id:
            remote = self._remote_landmarks[remote_id]
            name = self._writer.generate_unique_name(remote.name)
            self._writer.upsert_landmark(replace(remote, name=name))
            self._lineage.attribute_to_remote(remote.text_change_id)
            self._local_ids_by_remote_id[remote_id] = remote_id
            if name != remote.name:
                self._add_note(f"The file's '{remote.name}' is '{name}' here, because another landmark has that name.")
        return self._local_ids_by_remote_id[remote_id]
