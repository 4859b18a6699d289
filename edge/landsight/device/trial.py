"""Keeps a run on a recording or on the simulated camera from acting as the device that the settings describe."""

from __future__ import annotations

import logging
from collections.abc import Collection

from landsight.settings.root import Settings
from landsight.settings.screen import ScreenSettings
from landsight.sources.source import Source

log = logging.getLogger(__name__)


def restrict_trial_settings(settings: Settings, source: Source, flags: Collection[str]) -> Settings:
    """The `settings` without the outputs that `source` must not drive. `flags` names the options that were given."""
    if source.is_live and settings.source != "simulated":
        return settings
    mqtt = settings.mqtt if "mqtt" in flags else settings.mqtt.model_copy(update={"url": None})
    updates: dict[str, object] = {}
    # If the source comes from the settings file and not from --source, the file's local outputs are meant for it.
    if "source" in flags:
        if mqtt.commands:  # A discovery message without commands would remove the device's button from Home Assistant.
            mqtt = mqtt.model_copy(update={"commands": (), "home_assistant": False})
        web = settings.web if "web" in flags else settings.web.model_copy(update={"port": None})
        updates = {"screen": ScreenSettings.model_construct(), "button": None, "led": None, "web": web}
    restricted_settings = settings.model_copy(update=updates | {"mqtt": mqtt})
    remaining_outputs = _list_outputs(restricted_settings)
    if unused_outputs := [output for output in _list_outputs(settings) if output not in remaining_outputs]:
        log.info("The source is not a real camera, so these settings are not used: %s.", ", ".join(unused_outputs))
    return restricted_settings


def _list_outputs(settings: Settings) -> list[str]:
    settings_by_output = {
        "[mqtt] (use --mqtt URL)": settings.mqtt.url,
        "[web] (use --web PORT)": settings.web.port,
        "[screen]": settings.screen.panel,
        "button": settings.button,
        "led": settings.led,
    }
    return [output for output, value in settings_by_output.items() if value is not None]
