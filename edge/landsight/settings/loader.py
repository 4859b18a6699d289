"""Loads and validates the settings file. Each error message states the correction."""

from __future__ import annotations

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from landsight import paths
from landsight.errors import LandsightError
from landsight.settings.root import Settings

_MAX_FILE_BYTES = 16_000

Model = TypeVar("Model", bound=BaseModel)

# For keys where pydantic's message would describe only one branch of a union, or one item of a list.
_VALUE_HINTS_BY_KEY = {
    "version": "write 1, without quotes. If a later release wrote the file, upgrade Landsight",
    "name": "use up to 64 letters, digits, - and _",
    "focus": 'write "auto", "infinity", or a distance in metres',
    "region": "write [left, top, right, bottom], each from 0 to 1",
}

_SECRET_KEY_PATTERN = re.compile(r"pass|pwd?$|secret|token|credential|auth", re.IGNORECASE)
_PATH_KEY_PATTERN = re.compile(r"fi?le|path", re.IGNORECASE)
_SECRET_HINTS_BY_SECTION = {
    "mqtt": "Remove it: save the broker's password in a file of its own, and set password_file to that file's path.",
    "web": "Remove it: the access token is generated, and `landsight link` prints it.",
}
_DEFAULT_SECRET_HINT = "Remove it: a camera's password goes in `source`, and the broker's in a file of its own."


class SettingsError(LandsightError):
    """The settings cannot be read, or are not valid."""


def load_settings(path: Path | None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The settings in `path`, or the defaults if it is None, updated with `overrides` from the command line.

    An override that is None is ignored. The override of a section is a mapping, which is merged key by key.
    """
    values: dict[str, Any] = {}
    if path is not None:
        file_settings = _validate_values(_read_toml(path), f"In {path}, ")
        values = _resolve_paths(file_settings, path.absolute().parent).model_dump(exclude_unset=True)
    return _validate_values(_merge_overrides(values, overrides or {}), "On the command line, ")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
        if len(content) > _MAX_FILE_BYTES:
            raise SettingsError(
                f"{path} is over {_MAX_FILE_BYTES:,} bytes, too long for a settings file. Check the path."
            )
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        is_service_access_denied = path == paths.SERVICE_SETTINGS_PATH and isinstance(error, PermissionError)
        hint = paths.SERVICE_PERMISSION_HINT if is_service_access_denied else "Check the path."
        raise SettingsError(f"Cannot read the settings {path}: {error.strerror}. {hint}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, and a Windows path in single ones."
        ) from error


def _validate_values(values: dict[str, Any], message_prefix: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(message_prefix + _format_first_error(error)) from None


def _format_first_error(error: ValidationError) -> str:
    details = error.errors(include_input=False)[0]
    key = ".".join(map(str, details["loc"]))
    top_level_key = key.partition(".")[0]
    if details["type"] == "extra_forbidden":
        return f"there is no setting '{key}'. {_suggest_correction(key)}"
    if details["type"] == "value_error":
        return f"{key + ': ' if key else ''}{details['ctx']['error']}."
    if details["type"] == "model_type":
        return f"{key} is a section. Write [{key}] on a line of its own, with its settings below."
    if top_level_key in _VALUE_HINTS_BY_KEY:
        return f"{top_level_key}: {_VALUE_HINTS_BY_KEY[top_level_key]}."
    return f"{key}: {details['msg'].replace('Input', 'it')}."


def _suggest_correction(unknown_key: str) -> str:
    """Name the section that has `unknown_key`, or else the closest key in the same section."""
    section, _, key = unknown_key.rpartition(".")
    keys_by_section = {"": list(Settings.model_fields)} | {
        name: list(type(value).model_fields) for name, value in Settings() if isinstance(value, BaseModel)
    }
    for other_section, keys in keys_by_section.items():
        if key in keys:
            return f"Move '{key}' {f'under [{other_section}]' if other_section else 'above the first [section]'}."
    closest_key = difflib.get_close_matches(key.lower(), keys_by_section[section], 1, cutoff=0)[0]
    # Following "Did you mean" would make a secret the value of another key, which messages and topics may show.
    is_secret_key = _SECRET_KEY_PATTERN.search(key) or _SECRET_KEY_PATTERN.match(closest_key)
    if is_secret_key and not _PATH_KEY_PATTERN.search(key):
        return _SECRET_HINTS_BY_SECTION.get(section, _DEFAULT_SECRET_HINT)
    return f"Did you mean '{closest_key}'?"


def _resolve_paths(model: Model, base_directory: Path) -> Model:
    """Resolve relative paths against `base_directory`, so that they do not depend on the working directory."""
    resolved_paths = {key: base_directory / _expand_home(key, value) for key, value in model if isinstance(value, Path)}
    sections = {key: _resolve_paths(value, base_directory) for key, value in model if isinstance(value, BaseModel)}
    updates: dict[str, Any] = resolved_paths | sections
    return model.model_copy(update={key: updates[key] for key in updates.keys() & model.model_fields_set})


def _expand_home(key: str, path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:  # The message omits `path`, which may be a secret that was entered instead of its file name.
        raise SettingsError(f"The setting {key} begins with ~, but names no home directory. Write it out.") from None


def _merge_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    return dict(values) | {
        key: _merge_overrides(values.get(key, {}), override) if isinstance(override, Mapping) else override
        for key, override in overrides.items()
        if override is not None
    }
