from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_json, print_message, print_result
from landsight.cli.options import index_options, json_option
from landsight.text import format_count


@click.command("list")
@index_options
@json_option
def command(index_path: Path | None, settings_path: Path | None, as_json: bool) -> None:
    """List the landmarks in the index.

    \b
    Example:
      landsight list --index city.landsight
    """
    index = CommandConfig(settings_path, index_path).open_index()
    landmarks = index.landmarks()
    if as_json:
        for landmark in landmarks:
            print_json({"label": landmark.name, "photos": landmark.photos, "id": landmark.id, "text": landmark.text})
        return
    for landmark in landmarks:
        print_result(f"{landmark.photos:>5} {'photo ' if landmark.photos == 1 else 'photos'}  {landmark.name}")
    summary = format_count(len(landmarks), "landmark")
    if negative_count := sum(photo.landmark_id is None for photo in index.photos()):
        summary += f", {format_count(negative_count, 'view')} to ignore"
    print_message(f"{summary}; profile {index.profile.name}")
