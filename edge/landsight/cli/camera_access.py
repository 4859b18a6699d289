"""Camera access for commands: through the running service if there is one, otherwise directly."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from landsight import Answer, Index, Taught, paths
from landsight.cli.config import CommandConfig
from landsight.controls.socket_client import find_running_service
from landsight.device import burst
from landsight.device.camera import Camera, open_camera
from landsight.device.protocols import CameraControl
from landsight.frames.image import Image, shrink_to_long_side
from landsight.sources.source import CAPTURE_LONG_SIDE


@dataclass(frozen=True)
class LocalCameraControl:
    """The `CameraControl` for a camera that this process has opened."""

    index: Index
    camera: Camera
    min_confidence: float | None

    def capture_image(self) -> Image:
        return shrink_to_long_side(self.camera.capture_frame().image, CAPTURE_LONG_SIDE)

    def trigger_shutter(self) -> Answer:
        return self.index.recognize(self.camera.capture_frame().image, self.min_confidence)

    def enroll_from_camera(self, name: str | None) -> Taught:
        return burst.enroll_burst(self.index, self.camera, name)

    def enroll_negative_from_camera(self) -> Taught:
        return burst.enroll_negative_burst(self.index, self.camera)


@contextmanager
def open_camera_control(
    config: CommandConfig, *, allow_service: bool, create_index: bool, profile_name: str | None = None
) -> Iterator[CameraControl]:
    if allow_service and (client := find_running_service(config.get_index_path())):
        if profile_name:  # The service enrolls with the profile that is stored in the index.
            config.open_index(create=create_index, profile_name=profile_name).refresh()
            paths.grant_service_group_access()
        yield client
        return
    settings = config.settings
    index = config.open_index(create=create_index, profile_name=profile_name)
    with open_camera(settings) as camera:
        yield LocalCameraControl(index, camera, settings.min_confidence)
