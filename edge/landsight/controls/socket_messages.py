"""The wire format of the control socket: each connection carries one line of JSON in each direction.

A request is `{"command": NAME, ...}`, where NAME is a method of `ControlClient`. A response is `{"result": VALUE}` or
`{"error": MESSAGE}`.
"""

from __future__ import annotations

import base64
import json
from typing import Any

from landsight.device.protocols import Health, Status
from landsight.enrollment.results import Skipped, Taught
from landsight.frames.image import Image
from landsight.frames.pictures import encode_jpeg, read_image
from landsight.recognition.results import Answer, Candidate

_JPEG_QUALITY = 92


def encode_line(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def encode_health(health: Health) -> dict[str, Any]:
    return {
        "parts": {name: {"ok": status.ok, "detail": status.detail} for name, status in health.components.items()},
        "frames": health.frame_count,
        "frames_described": health.recognized_frame_count,
        "describing_seconds": health.recognition_seconds,
        "label_changes": health.label_change_count,
        "uptime_seconds": health.uptime_seconds,
    }


def decode_health(value: dict[str, Any]) -> Health:
    return Health(
        components={name: Status(status["ok"], status["detail"]) for name, status in value["parts"].items()},
        frame_count=value["frames"],
        recognized_frame_count=value["frames_described"],
        recognition_seconds=value["describing_seconds"],
        label_change_count=value["label_changes"],
        uptime_seconds=value["uptime_seconds"],
    )


def encode_answer(answer: Answer) -> dict[str, Any]:
    """Lossless, unlike `Answer.to_json`, which rounds the scores and omits the ids."""
    candidates = [
        {"label": candidate.label, "score": candidate.score, "id": candidate.id, "photo_id": candidate.photo_id}
        for candidate in answer.candidates
    ]
    return {"label": answer.label, "confidence": answer.confidence, "candidates": candidates}


def decode_answer(value: dict[str, Any]) -> Answer:
    candidates = tuple(
        Candidate(candidate["label"], candidate["score"], candidate["id"], candidate["photo_id"])
        for candidate in value["candidates"]
    )
    return Answer(value["label"], value["confidence"], candidates)


def decode_enrollment_result(value: dict[str, Any]) -> Taught:
    """The inverse of `Taught.to_json`."""
    return Taught(
        added=value["added"],
        known=value["known"],
        removed=value["removed"],
        landmarks=value["landmarks"],
        skipped=[Skipped(item["source"], item["reason"], item["is_failure"]) for item in value["skipped"]],
        notes=value["notes"],
        id=value["id"],
        change_id=value["change_id"],
    )


def encode_image(image: Image) -> str:
    return base64.b64encode(encode_jpeg(image, _JPEG_QUALITY)).decode()


def decode_image(value: str) -> Image:
    return read_image(base64.b64decode(value))
