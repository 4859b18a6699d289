"""The landmarks and photos of one index revision, keyed by the ids of the HTTP API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException

from landsight.api.index import Index
from landsight.index.records import Landmark, PhotoRecord


def get_photo_key(photo: PhotoRecord) -> str:
    """The photo's id over HTTP. An import can reassign row ids, so an open page could show or delete another photo."""
    return photo.original_hash[:20]


@dataclass(frozen=True)
class IndexSnapshot:
    landmarks_by_id: dict[str, Landmark]
    photo_keys_by_landmark_id: dict[str | None, list[str]]
    """The negative examples are under None."""
    photo_ids_by_key: dict[str, int]

    @classmethod
    def load(cls, index: Index) -> IndexSnapshot:
        snapshot = cls({landmark.id: landmark for landmark in index.landmarks()}, {}, {})
        for photo in index.photos():
            photo_key = get_photo_key(photo)
            snapshot.photo_ids_by_key[photo_key] = photo.id
            snapshot.photo_keys_by_landmark_id.setdefault(photo.landmark_id, []).append(photo_key)
        return snapshot

    def get_landmark(self, landmark_id: str) -> Landmark:
        if landmark := self.landmarks_by_id.get(landmark_id):
            return landmark
        raise HTTPException(404, "There is no such landmark. It may have been deleted.")

    def get_photo_id(self, photo_key: str) -> int:
        if (photo_id := self.photo_ids_by_key.get(photo_key)) is None:
            raise HTTPException(404, "There is no such photo. It may have been deleted.")
        return photo_id

    def serialize_landmark(self, landmark_id: str) -> dict[str, Any]:
        landmark = self.get_landmark(landmark_id)
        photo_keys = self.photo_keys_by_landmark_id.get(landmark_id, [])
        return {"id": landmark.id, "label": landmark.name, "text": landmark.text, "photos": photo_keys}
