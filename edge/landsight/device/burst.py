"""Enrollment from a short burst of camera frames."""

from __future__ import annotations

import time

from landsight.api.index import Index
from landsight.device.camera import Camera
from landsight.device.change_detection import ChangeDetector
from landsight.enrollment.results import Taught
from landsight.frames.image import Image
from landsight.index.records import Landmark

FRAME_COUNT = 5
FRAME_INTERVAL_SECONDS = 0.25


def enroll_burst(index: Index, camera: Camera, name: str | Landmark | None) -> Taught:
    """If `name` is None, the landmark gets a placeholder name."""
    images = _capture_burst(camera)
    return index.teach_unnamed(images) if name is None else index.teach(name, images)


def enroll_negative_burst(index: Index, camera: Camera) -> Taught:
    return index.ignore(_capture_burst(camera))


def _capture_burst(camera: Camera) -> list[Image]:
    """Duplicates are dropped: a handheld camera yields several viewpoints, and a fixed one a single image."""
    images = [camera.capture_frame().image]
    for _ in range(FRAME_COUNT - 1):
        time.sleep(FRAME_INTERVAL_SECONDS)
        images.append(camera.capture_frame().image)
    return list(filter(ChangeDetector().detect_change, images))
