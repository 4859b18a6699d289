"""Compares the change ids of two indexes, to decide which value is newer and which file may delete it."""

from __future__ import annotations

from collections.abc import Collection

from landsight.index.reader import IndexReader
from landsight.index.records import NEVER_STORED, NO_CHANGE_ID
from landsight.index.writer import IndexWriter


class Lineage:
    """The predicates refer to the state at the start of the merge of `remote`.

    `initial_change_ids` are the change ids of the local index before the first file of the import was merged.
    """

    def __init__(self, writer: IndexWriter, remote: IndexReader, initial_change_ids: Collection[int]) -> None:
        self._writer, self._initial_change_ids = writer, initial_change_ids
        # The values of these two say whether the change was made in that index.
        self._local_change_ids, self._remote_change_ids = writer.get_change_ids(), remote.get_change_ids()
        self._local_sources, self._remote_sources = writer.get_source_change_ids(), remote.get_source_change_ids()
        self._remote_head_id = remote.get_head_commit_id()
        self._remote_live_change_ids = {photo.change_id for photo in remote.list_photos()}
        self._remote_live_change_ids |= {
            change_id
            for landmark in remote.list_landmark_records()
            for change_id in (landmark.name_change_id, landmark.text_change_id)
        }
        self._new_sources: dict[int, int] = {}

    def is_local(self, change_id: int) -> bool:
        """Whether the change was made in the local index."""
        return self._local_change_ids.get(change_id, True)

    def is_unseen(self, remote_change_id: int) -> bool:
        return remote_change_id not in self._local_change_ids

    def is_never_stored(self, remote_change_id: int) -> bool:
        """Whether the local index has never stored the value. A deletion in a third file does not count as storing."""
        is_outdated_file = self._remote_head_id is None or self._remote_head_id in self._initial_change_ids
        is_deleted_elsewhere = self._local_sources.get(remote_change_id) == NEVER_STORED
        return remote_change_id not in self._initial_change_ids or (is_deleted_elsewhere and not is_outdated_file)

    def is_replaceable(self, local_change_id: int) -> bool:
        """False only for a local change that the remote index has not seen."""
        return local_change_id in self._remote_change_ids or not self.is_local(local_change_id)

    def is_seen_remotely(self, local_change_id: int) -> bool:
        return (
            local_change_id in self._remote_change_ids
            or self._local_sources.get(local_change_id) in self._remote_change_ids
        )

    def is_deleted_by_source(self, local_change_id: int) -> bool:
        """For a value that the remote index lacks: whether an earlier revision of that same index supplied it.

        A sibling index, which imported the value from a common source, did not make the source change.
        """
        source_change_id = self._local_sources.get(local_change_id, local_change_id)
        return not self.is_local(local_change_id) and self._remote_change_ids.get(source_change_id, False)

    def attribute_to_remote(self, change_id: int, restored_change_id: int | None = None) -> None:
        """Record the remote index as the source of `change_id`, which replaces `restored_change_id` in a restore."""
        if restored_change_id:
            self._new_sources[change_id] = self._remote_sources.get(restored_change_id, restored_change_id)
        elif change_id != NO_CHANGE_ID:
            self._new_sources[change_id] = self._remote_head_id or change_id

    def attribute_to_creator(self, local_change_id: int) -> None:
        """If the remote index made a change that was imported through a third file, record it as the source."""
        if (
            self._remote_change_ids.get(local_change_id)
            and not self.is_local(local_change_id)
            and not self.is_deleted_by_source(local_change_id)
        ):
            self.attribute_to_remote(local_change_id)

    def save(self) -> None:
        """Store the sources, and the ids of the changes that the remote index made or whose values it still has.

        The id of a value that it imported from a third file and then deleted is omitted.
        """
        remotely_made_ids = {change_id for change_id, is_made_there in self._remote_change_ids.items() if is_made_there}
        new_change_ids = (remotely_made_ids | self._remote_live_change_ids) - self._local_change_ids.keys()
        self._writer.add_change_ids(new_change_ids)
        sources = dict.fromkeys(new_change_ids - self._remote_live_change_ids, NEVER_STORED) | self._new_sources
        self._writer.set_source_change_ids(dict(sources.items() - self._local_sources.items()))
