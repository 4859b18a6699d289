"""Parameters that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_DIRECTORY = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

# An unreadable file is reported in its turn, and does not stop the others.
photos_argument = click.argument(
    "input_paths", nargs=-1, required=True, type=click.Path(readable=False), metavar="PHOTO..."
)
settings_option = click.option(
    "--settings",
    "settings_path",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The settings file.  "
    "[default: $LANDSIGHT_SETTINGS, or landsight.toml in /etc/landsight or your configuration directory]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
min_confidence_option = click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="Answer unknown below this confidence.  [default: the min_confidence setting, or the profile's threshold]",
)
source_option = click.option(
    "--source",
    "source_spec",
    metavar="SOURCE",
    help="pi, usb, a camera number, rtsp://... or simulated; for `run`, also a video or a directory of images.  "
    "[default: the first camera found]",
)


def index_options(command: F) -> F:
    """Add --index, and also --settings, because the settings file may name the index."""
    return click.option(
        "--index",
        "index_path",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The index file.  "
        "[default: $LANDSIGHT_INDEX, the index setting, or index.landsight in your data directory]",
    )(settings_option(command))
