"""Applies the installer's flags to the settings file, and preserves its other values and its comments.

Usage: edit_settings.py SETTINGS_FILE ENABLE_KIOSK OPEN_WEB    (the last two are `true` or `false`)
"""

import shutil
import sys
from pathlib import Path

import tomlkit

from landsight.errors import LandsightError
from landsight.settings.loader import load_settings

DEFAULT_PORT = 8080


def enable_web(settings_path: Path, *, open_to_network: bool) -> None:
    document = tomlkit.parse(settings_path.read_text("utf-8-sig"))
    web_table = document.setdefault("web", tomlkit.table())
    web_table.setdefault("port", DEFAULT_PORT)
    if open_to_network:
        web_table["host"] = "0.0.0.0"
    temporary_path = Path(shutil.copy(settings_path, settings_path.with_suffix(".new")))
    temporary_path.write_text(tomlkit.dumps(document), "utf-8")
    shutil.chown(temporary_path, settings_path.owner(), settings_path.group())
    temporary_path.replace(settings_path)


def main() -> None:
    settings_path, enable_kiosk, open_web = Path(sys.argv[1]), sys.argv[2] == "true", sys.argv[3] == "true"
    try:
        load_settings(settings_path)  # Invalid settings must fail the installation before the service is restarted.
    except LandsightError as error:
        sys.exit(f"Error: {error}")
    if enable_kiosk or open_web:
        enable_web(settings_path, open_to_network=open_web)


if __name__ == "__main__":
    main()
