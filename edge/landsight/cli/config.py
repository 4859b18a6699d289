"""The settings and the index of one command invocation."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from landsight.cli.progress import show_progress
from landsight.errors import IndexFileError
from landsight.progress import Progress

if TYPE_CHECKING:
    from landsight import Index
    from landsight.features.networks.precision import Precision
    from landsight.settings.root import Settings


class CommandConfig:
    """Resolves each value from the first of: flag, environment variable, settings file, default.

    `settings_path` and `index_path` are the values of --settings and --index. `overrides` holds the values of other
    flags by setting, None where not given: `{"source": ..., "web": {"port": ...}}`.
    """

    def __init__(
        self, settings_path: Path | None, index_path: Path | None = None, overrides: Mapping[str, Any] | None = None
    ) -> None:
        from landsight import paths  # It imports platformdirs, which `--help` does not need.

        self.settings_path = settings_path or paths.find_settings_file()
        self._index_path = index_path
        self._overrides = overrides

    @cached_property
    def settings(self) -> Settings:
        """Loaded on first use, so that an invalid file affects only the commands that need it."""
        from landsight.settings.loader import load_settings

        return load_settings(self.settings_path, self._overrides)

    def get_file_setting(self, key: str) -> Any:
        """The setting `key`, or None if there is no settings file, which avoids the slow import of pydantic."""
        return getattr(self.settings, key) if self.settings_path else None

    def get_index_path(self) -> Path:
        from landsight import paths

        path = self._index_path
        if path is None:
            is_setting_needed = not os.environ.get("LANDSIGHT_INDEX")
            path = paths.resolve_index_path(self.get_file_setting("index") if is_setting_needed else None)
        path = path.expanduser()
        directory = path.parent
        if directory == paths.SERVICE_STATE_DIRECTORY and directory.exists() and not os.access(directory, os.X_OK):
            raise IndexFileError(f"The index {path} belongs to the service. {paths.SERVICE_PERMISSION_HINT}")
        return path

    def open_index(
        self,
        *,
        create: bool = False,
        profile_name: str | None = None,
        progress: Progress = show_progress,
        allow_damaged: bool = False,
    ) -> Index:
        from landsight import Index

        precision: Precision = self.get_file_setting("precision") or "int8"
        return Index(
            self.get_index_path(),
            create=create,
            profile=profile_name,
            precision=precision,
            progress=progress,
            allow_damaged=allow_damaged,
        )
