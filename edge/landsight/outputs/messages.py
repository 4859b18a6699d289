"""The state and health messages. The models are the wire schema: their field names are the published JSON keys."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from landsight.errors import LandsightError

if TYPE_CHECKING:  # `landsight watch` parses messages, and needs neither NumPy nor OpenCV.
    from datetime import datetime

    from landsight.api.index import Index
    from landsight.device.protocols import Device, State

T = TypeVar("T")


class StateMessage(BaseModel):
    id: str | None
    label: str | None
    confidence: float | None
    time: str


class ComponentHealth(BaseModel):
    ok: bool
    detail: str


class IndexSummary(BaseModel):
    revision: int
    digest: str
    """Equal on all devices with the same content, whereas `revision` is a per-device counter."""
    profile: str
    landmarks: int
    photos: int


class HealthMessage(BaseModel):
    """It has no counters, so it changes only when a status or the index does."""

    device: str
    version: str
    ok: bool
    parts: dict[str, ComponentHealth]
    index: IndexSummary | None


def serialize_state(state: State) -> dict[str, Any]:
    """For MQTT and HTTP: `time` is local, and `confidence` is null if the label is unknown."""
    return StateMessage(
        id=state.landmark_id,
        label=state.label,
        confidence=None if state.label is None else _round_confidence(state),
        time=_format_time(state.time.astimezone()),
    ).model_dump()


def serialize_terminal_state(state: State) -> dict[str, Any]:
    """For `run --json`: `time` is UTC, and `confidence` is always a number."""
    return {
        "label": state.label,
        "confidence": _round_confidence(state),
        "frame": state.frame_number,
        "id": state.landmark_id,
        "time": _format_time(state.time),
    }


class HealthReporter:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._version = version("landsight")
        self._get_index_summary = cache_per_revision(device.index, _summarize_index)

    def build_message(self) -> HealthMessage:
        components = {
            name: ComponentHealth(ok=status.ok, detail=status.detail)
            for name, status in self._device.get_health().components.items()
        }
        try:
            # Reading an index that is known to be locked would delay the message.
            index_summary = self._get_index_summary() if components["index"].ok else None
        except (LandsightError, OSError) as error:
            index_summary, components["index"] = None, ComponentHealth(ok=False, detail=str(error))
        return HealthMessage(
            device=self._device.name,
            version=self._version,
            ok=all(component.ok for component in components.values()),
            parts=components,
            index=index_summary,
        )


def cache_per_revision(index: Index, compute_value: Callable[[Index], T]) -> Callable[[], T]:
    """Return a getter for `compute_value(index)`, which is recomputed only when the index file has changed."""
    get_cached_value = lru_cache(1)(lambda file_signature: compute_value(index))
    return lambda: get_cached_value(index.get_file_signature())


def _summarize_index(index: Index) -> IndexSummary:
    landmarks, photos = index.landmarks(), index.photos()
    names_by_id = {landmark.id: landmark.name for landmark in landmarks}
    content = [(landmark.name, landmark.text) for landmark in landmarks]
    content += sorted((names_by_id.get(photo.landmark_id or "", ""), photo.original_hash) for photo in photos)
    return IndexSummary(
        revision=index.revision,
        digest=hashlib.sha256(ascii(content).encode()).hexdigest()[:8],
        profile=index.profile.name,
        landmarks=len(landmarks),
        photos=len(photos),
    )


def _round_confidence(state: State) -> float:
    return round(state.confidence, 4)


def _format_time(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")
