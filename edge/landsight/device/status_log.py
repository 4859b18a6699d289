"""Reports status changes of the device's components to the log and to systemd."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from landsight.device import systemd
from landsight.device.protocols import Status

log = logging.getLogger(__name__)


class StatusLog:
    def __init__(self) -> None:
        self._errors_by_component: dict[str, str] = {}

    def log_changes(self, statuses: Mapping[str, Status]) -> None:
        """Log an error when it begins, when its cause changes and when it ends."""
        previous_errors = self._errors_by_component
        errors = {component: status.detail for component, status in statuses.items() if not status.ok}
        if errors == previous_errors:
            return
        self._errors_by_component = errors
        for component, detail in errors.items() - previous_errors.items():
            log.warning("%s: %s", component, detail)
        for component in previous_errors.keys() - errors.keys():
            log.info("%s: working again.", component)
        status_line = " ".join(" ".join(errors.values()).split())
        systemd.send_notification(f"STATUS={status_line or 'Watching'}")
