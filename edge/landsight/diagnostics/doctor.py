"""Checks each component of a device. The detail of a failed check includes the fix."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from landsight import paths
from landsight.api.index import Index
from landsight.controls.socket_client import ControlClient, find_running_service
from landsight.device.camera import open_camera
from landsight.device.protocols import Status
from landsight.diagnostics import blas, board, kiosk, permissions
from landsight.errors import IndexFileError, LandsightError
from landsight.frames.blank import is_blank
from landsight.frames.image import FRAME_LONG_SIDE, Image, scale_to_long_side
from landsight.index import database
from landsight.index.reader import open_reader
from landsight.outputs.screen.layout import render_screen
from landsight.outputs.screen.output import open_panel
from landsight.progress import Progress
from landsight.settings.root import Settings
from landsight.sources.scenes.rendering import render_image
from landsight.text import format_count

_MIN_FREE_MB = 100

Check = Callable[[], Status | None]


@dataclass(frozen=True)
class CheckResult:
    component: str
    status: Status | None
    """None if this device does not have the component."""

    @property
    def is_failure(self) -> bool:
        return self.status is not None and not self.status.ok

    def to_json(self) -> dict[str, Any]:
        ok, detail = (self.status.ok, self.status.detail) if self.status else (None, "")
        return {"part": self.component, "ok": ok, "detail": detail}


class Doctor:
    """Changes nothing and downloads nothing. A running service has the hardware open, so it is queried instead."""

    def __init__(self, settings: Settings, index_path: Path, progress: Progress) -> None:
        self._settings = settings
        self._index_path = index_path
        self._progress = progress
        self._service_client: ControlClient | None = None
        self._service_statuses: dict[str, Status] = {}

    def run_checks(self) -> Iterator[CheckResult]:
        checks_by_component: dict[str, Check] = {
            "service": self._check_service,  # First, because it sets _service_client and _service_statuses.
            "camera": self._check_camera,
            "model": self._check_model,
            "blas": blas.check_library,
            "index": self._check_index,
            "storage": self._check_storage,
            "screen": self._check_screen,
            "kiosk": kiosk.check_service,
            "permissions": lambda: permissions.check_access(self._settings, self._index_path),
            "temperature": board.check_temperature,
            "throttling": board.check_throttling,
        }
        for component, check in checks_by_component.items():
            status = self._service_statuses.pop(component, None)
            # The service's errors are final, and its screen cannot be opened a second time.
            if status is None or (status.ok and component != "screen"):
                status = _run_check(check)
            yield CheckResult(component, status)
        for component, status in self._service_statuses.items():
            yield CheckResult(component, status)

    def _check_service(self) -> Status | None:
        if client := find_running_service(self._index_path):
            health = client.get_health()
            self._service_client, self._service_statuses = client, dict(health.components)
            uptime_hours = health.uptime_seconds / 3600
            return Status(True, f"running; {format_count(health.frame_count, 'frame')} in {uptime_hours:.1f} hours")
        if self._is_service_index():
            return Status(
                False,
                "The service is not running. "
                "`journalctl -e -u landsight` shows the cause; start it with `sudo systemctl restart landsight`.",
            )
        return None

    def _check_camera(self) -> Status:
        image = self._capture_image()
        if is_blank(scale_to_long_side(image, FRAME_LONG_SIDE)):
            return Status(False, "The camera's image is blank. Take the cover off the lens, and check the light.")
        return Status(True, f"delivers images of {image.shape[1]}×{image.shape[0]}")

    def _capture_image(self) -> Image:
        if self._service_client:
            return self._service_client.capture_image()
        with open_camera(self._settings) as camera:
            return camera.capture_frame().image

    def _check_model(self) -> Status | None:
        try:
            profile = Index(self._index_path, create=True, precision=self._settings.precision).profile
        except IndexFileError:
            return None  # The profile is stored in the index, and _check_index reports this error.
        if profile.load_network_spec() and not profile.is_model_available():
            return Status(False, f"The model is missing or damaged. Run: landsight fetch --profile {profile.name}")
        profile.load_matcher().extract_query_features(scale_to_long_side(render_image(None), FRAME_LONG_SIDE))
        return Status(True, f"profile {profile.name}")

    def _check_index(self) -> Status:
        landmarks = []
        if database.has_database(self._index_path):
            with open_reader(self._index_path) as reader:
                reader.verify_all(self._progress)
                landmarks = reader.list_landmarks()
        if not landmarks:
            return Status(False, f"Nothing has been taught into {self._index_path}. Run: landsight teach DIRECTORY")
        photo_count = sum(landmark.photos for landmark in landmarks)
        contents = f"{format_count(len(landmarks), 'landmark')} and {format_count(photo_count, 'photo')}"
        return Status(True, f"{contents}, all intact, in {self._index_path}")

    def _check_storage(self) -> Status:
        directory = next(parent for parent in self._index_path.absolute().parents if parent.exists())
        free_mb = shutil.disk_usage(directory).free // 10**6
        if free_mb < _MIN_FREE_MB:
            return Status(False, f"Only {free_mb} MB are free in {directory}. Free some space before teaching.")
        if self._is_service_index() and _get_file_system_type(directory) in ("overlay", "tmpfs"):
            return Status(
                False,
                f"{directory} is stored in memory, so what is taught is lost at the next boot. "
                "Turn the overlay off in raspi-config, or mount a partition there.",
            )
        return Status(True, f"{free_mb:,} MB free")

    def _check_screen(self) -> Status | None:
        if not self._settings.screen.is_enabled:
            return None
        with closing(open_panel(self._settings.screen)) as panel:
            panel.show(render_screen(panel.size, panel.is_monochrome, render_image(None), "Landsight", 1.0))
        return Status(True, f"{self._settings.screen.panel} accepted a test image")

    def _is_service_index(self) -> bool:
        return paths.is_service_installed() and self._index_path.parent == paths.SERVICE_STATE_DIRECTORY


def _run_check(check: Check) -> Status | None:
    try:
        return check()
    except LandsightError as error:
        return Status(False, str(error))
    except OSError as error:
        return Status(False, f"{error}. Check the path and its permissions.")


def _get_file_system_type(directory: Path) -> str:
    command = ["findmnt", "--noheadings", "--output", "FSTYPE", "--target", str(directory)]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
