"""Applies the inverse of a recorded `Diff`, preserving the photos and edits that were added after it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from landsight.index.diff import Diff
from landsight.index.names import get_temporary_name, is_placeholder_name
from landsight.index.records import LandmarkRecord, PhotoDescriptors, PhotoRecord, map_photos_by_hash
from landsight.index.writer import IndexWriter

LoadPhoto = Callable[[PhotoRecord], tuple[bytes, PhotoDescriptors] | None]
"""Returns the reference JPEG and the descriptors of a deleted photo, or None if it was damaged."""


@dataclass
class RevertResult:
    """The result of an undo or a redo. `added` and `removed` are photo counts."""

    description: str
    """The description of the original change."""
    added: int = 0
    removed: int = 0
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, object]:
        return {"description": self.description, "added": self.added, "removed": self.removed, "notes": self.notes}


class DiffReverter:
    def __init__(self, writer: IndexWriter, diff: Diff, load_photo: LoadPhoto, result: RevertResult) -> None:
        self._writer, self._diff, self._load_photo, self._result = writer, diff, load_photo, result
        self._add_note = result.notes.append
        # Both hold the state before the revert.
        self._landmarks_by_id = {landmark.id: landmark for landmark in writer.list_landmark_records()}
        self._photos_by_hash = map_photos_by_hash(writer.list_photos())

    def run(self) -> None:
        self._writer.delete_change_ids(self._diff.added_change_ids)
        self._writer.add_change_ids(self._diff.removed_change_ids)
        recreated_landmarks = self._recreate_landmarks()
        self._restore_deleted_photos()
        self._revert_added_and_moved_photos()
        self._revert_texts()
        self._revert_aliases()
        self._revert_names(recreated_landmarks)

    def _recreate_landmarks(self) -> list[LandmarkRecord]:
        """Recreate, under temporary names, the landmarks that the change deleted or that its photos require."""
        writer = self._writer
        required_ids = {
            old.landmark_id for old, new in self._diff.photos if old and (not new or new.landmark_id != old.landmark_id)
        }
        landmarks = [
            old
            for old, new in self._diff.landmarks
            if old
            and old.id not in self._landmarks_by_id
            and (not new or (old.id in required_ids and not writer.resolve_landmark_id(old.id)))
        ]
        for landmark in landmarks:
            change_id = writer.derive_change_id(landmark.text_change_id)
            writer.upsert_landmark(replace(landmark, name=get_temporary_name(landmark.id), text_change_id=change_id))
            writer.delete_alias(landmark.id)
        return landmarks

    def _resolve_landmark_id(self, photo: PhotoRecord) -> str | None:
        return photo.landmark_id and self._writer.resolve_landmark_id(photo.landmark_id)

    def _restore_deleted_photos(self) -> None:
        writer = self._writer
        for old, new in self._diff.photos:
            if not old or new or old.find_duplicate(self._photos_by_hash):
                continue
            if (content := self._load_photo(old)) is None:
                self._add_note(f"The photo '{old.provenance.file_name}' was damaged, and cannot be restored.")
                continue
            change_id = writer.derive_change_id(old.change_id)
            photo_id = None if writer.has_photo(old.id) else old.id
            landmark_id = self._resolve_landmark_id(old)
            writer.add_photo(landmark_id, old.original_hash, old.provenance, *content, change_id, photo_id)
            self._result.added += 1

    def _revert_added_and_moved_photos(self) -> None:
        old_by_current: dict[PhotoRecord, PhotoRecord | None] = {}
        for old, new in self._diff.photos:
            current = new and self._photos_by_hash.get(new.original_hash)
            if new and current and current.landmark_id == (self._resolve_landmark_id(new) or new.landmark_id):
                old_by_current[current] = old
        self._retain_edited_landmarks(old_by_current)
        for current, old in old_by_current.items():
            if old is None:
                self._writer.delete_photo(current.id)
                self._result.removed += 1
                continue
            if (landmark_id := self._resolve_landmark_id(old)) != current.landmark_id:
                self._writer.move_photo(current, landmark_id)
            self._writer.set_provenance(current.id, old.provenance)

    def _retain_edited_landmarks(self, old_by_current: dict[PhotoRecord, PhotoRecord | None]) -> None:
        """Remove the items of `old_by_current` that would empty a landmark.

        Only a landmark that the change created, and whose name and text are unedited, may become empty.
        """
        created_states = {(new.id, new.name, new.text) for old, new in self._diff.landmarks if new and not old}
        protected_ids = {
            landmark.id
            for landmark in self._landmarks_by_id.values()
            if (landmark.id, landmark.name, landmark.text) not in created_states
        }
        photos = self._writer.list_photos()
        while True:
            photo_counts = Counter(photo.landmark_id for photo in photos if photo not in old_by_current)
            photo_counts.update(self._resolve_landmark_id(old) for old in old_by_current.values() if old)
            if not (emptied_ids := {landmark_id for landmark_id in protected_ids if not photo_counts[landmark_id]}):
                return
            for photo in [photo for photo in old_by_current if photo.landmark_id in emptied_ids]:
                del old_by_current[photo]
            for name in sorted(self._landmarks_by_id[landmark_id].name for landmark_id in emptied_ids):
                self._add_note(f"Kept '{name}' with its photos, because it was edited since.")

    def _revert_texts(self) -> None:
        writer = self._writer
        for old, new in self._diff.landmarks:
            if not (old and new and (current := self._landmarks_by_id.get(old.id))):
                continue
            if current.file_text == new.file_text != old.file_text:
                writer.set_file_text(old.id, old.file_text)
            if current.text == new.text != old.text:
                change_id = writer.derive_change_id(old.text_change_id)
                landmark = writer.get_landmark_record(old.id)
                writer.upsert_landmark(replace(landmark, text=old.text, text_change_id=change_id))
            elif current.text != old.text != new.text:
                self._add_note(f"Kept the text of '{current.name}', which was edited since.")

    def _revert_aliases(self) -> None:
        for alias_id, (old_id, _) in self._diff.aliases.items():
            self._writer.delete_alias(alias_id)
            if old_id and (landmark_id := self._writer.resolve_landmark_id(old_id)):
                self._writer.add_alias(alias_id, landmark_id)

    def _revert_names(self, recreated_landmarks: list[LandmarkRecord]) -> None:
        writer = self._writer
        for landmark in recreated_landmarks:
            if not writer.list_landmark_photos(landmark.id):
                self._transfer_text(landmark)
        writer.delete_empty_landmarks()
        names_by_id = {landmark.id: landmark.name for landmark in writer.list_landmark_records()}
        renamed_landmarks = [
            old for old, new in self._diff.landmarks if old and new and names_by_id.get(old.id) == new.name != old.name
        ]
        for landmark in renamed_landmarks:  # Two landmarks may be swapping names.
            writer.release_name(landmark.id)
        for old in [*renamed_landmarks, *(landmark for landmark in recreated_landmarks if landmark.id in names_by_id)]:
            conflicting_id = writer.find_landmark_id(old.name)
            if conflicting_id and old in recreated_landmarks and not is_placeholder_name(old.name):
                writer.merge_landmarks(old.id, conflicting_id)
                self._add_note(f"Merged '{old.name}' into the landmark that has this name now.")
                continue
            name, change_id = writer.generate_unique_name(old.name), writer.derive_change_id(old.name_change_id)
            writer.upsert_landmark(replace(writer.get_landmark_record(old.id), name=name, name_change_id=change_id))
            if name != old.name:
                self._add_note(f"'{old.name}' is now '{name}', because another landmark has that name.")

    def _transfer_text(self, landmark: LandmarkRecord) -> None:
        """Append the text of the empty `landmark` to the landmark in which its photos were enrolled again."""
        photos_by_hash = map_photos_by_hash(self._writer.list_photos())
        duplicates = (
            old.find_duplicate(photos_by_hash) for old, _ in self._diff.photos if old and old.landmark_id == landmark.id
        )
        if target_id := next((photo.landmark_id for photo in duplicates if photo and photo.landmark_id), None):
            self._writer.append_text(target_id, landmark.text)
            self._add_note(f"The photos of '{landmark.name}' were taught again, and stay where they are now.")
        else:
            self._add_note(f"'{landmark.name}' cannot be restored, because none of its photos is left for it.")
