"""Recent stationary frames whose answer was unknown or had low confidence. They are held in memory only."""

from __future__ import annotations

import secrets
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from landsight.device.protocols import FrameSnapshot
from landsight.frames.blank import is_blank
from landsight.frames.image import Image, convert_to_gray, resize
from landsight.frames.pictures import ImageInput, encode_jpeg, read_frame
from landsight.recognition.results import Answer

MAX_ITEM_COUNT = 24
_HIGH_CONFIDENCE_THRESHOLD = 0.9
_SAME_SCENE_CORRELATION_THRESHOLD = 0.9
_JPEG_QUALITY = 92


@dataclass(frozen=True, eq=False)
class ReviewItem:
    jpeg: bytes
    answer: Answer
    thumbnail: np.ndarray
    # Random, not sequential: a page that stays open across a restart must not enroll another frame under a stale id.
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    time: datetime = field(default_factory=lambda: datetime.now().astimezone())

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "time": self.time.isoformat(timespec="seconds")} | self.answer.to_json()


class ReviewQueue:
    def __init__(self, recognize_frame: Callable[[Image], Answer]) -> None:
        self._recognize_frame = recognize_frame
        self._lock = threading.Lock()
        self._items: deque[ReviewItem] = deque(maxlen=MAX_ITEM_COUNT)
        self._suppressed_thumbnails: deque[np.ndarray] = deque(maxlen=MAX_ITEM_COUNT)
        self._previous_thumbnail: np.ndarray | None = None

    def observe_frame(self, snapshot: FrameSnapshot) -> None:
        """Call a few times a second. A scene is queued once two consecutive calls show it, which excludes pans."""
        thumbnail = None if _has_high_confidence(snapshot.answer) else _compute_thumbnail(snapshot.frame)
        previous_thumbnail, self._previous_thumbnail = self._previous_thumbnail, thumbnail
        if previous_thumbnail is None or thumbnail is None or not _is_same_scene(previous_thumbnail, thumbnail):
            return
        with self._lock:
            existing_thumbnails = [*self._suppressed_thumbnails, *(item.thumbnail for item in self._items)]
        if any(_is_same_scene(thumbnail, existing) for existing in existing_thumbnails) or is_blank(snapshot.frame):
            return
        answer = self._recognize_frame(snapshot.frame)  # `snapshot.answer` may belong to an earlier frame.
        with self._lock:
            if _has_high_confidence(answer):
                self._suppressed_thumbnails.append(thumbnail)
            else:
                self._items.appendleft(ReviewItem(encode_jpeg(snapshot.image, _JPEG_QUALITY), answer, thumbnail))

    def list_items(self) -> list[ReviewItem]:
        """Newest first."""
        with self._lock:
            return list(self._items)

    def dismiss_image(self, image: ImageInput) -> None:
        """Remove the items that show the same scene as `image`, and do not queue that scene again."""
        thumbnail = _compute_thumbnail(read_frame(image))
        with self._lock:
            remaining_items = (item for item in self._items if not _is_same_scene(item.thumbnail, thumbnail))
            self._items = deque(remaining_items, MAX_ITEM_COUNT)
            self._suppressed_thumbnails.append(thumbnail)


def _has_high_confidence(answer: Answer) -> bool:
    return answer.label is not None and answer.confidence >= _HIGH_CONFIDENCE_THRESHOLD


def _is_same_scene(thumbnail: np.ndarray, other_thumbnail: np.ndarray) -> bool:
    return bool(thumbnail @ other_thumbnail > _SAME_SCENE_CORRELATION_THRESHOLD)


def _compute_thumbnail(image: Image) -> np.ndarray:
    """A flattened, normalised 20×15 grayscale image. The dot product of two is their correlation."""
    pixels = convert_to_gray(resize(image, 20, 15)).astype(np.float32)
    # Subtract each row's mean, or a bright sky above dark ground would make all outdoor scenes correlate.
    pixels -= pixels.mean(axis=1, keepdims=True)
    return pixels.ravel() / max(float(np.linalg.norm(pixels)), 1.0)
