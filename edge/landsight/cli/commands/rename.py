from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_result
from landsight.cli.options import index_options
from landsight.errors import LandmarkError


@click.command("rename")
@click.argument("name")
@click.argument("new_name")
@click.option("--merge", is_flag=True, help="Merge NAME's photos and text into the existing landmark NEW_NAME.")
@index_options
def command(name: str, new_name: str, merge: bool, index_path: Path | None, settings_path: Path | None) -> None:
    """Rename a landmark, or merge two.

    \b
    Examples:
      landsight rename town_hall "Town hall"
      landsight rename "Landmark 1" "Town hall" --merge
    """
    from landsight.index.writer import NameInUseError

    index = CommandConfig(settings_path, index_path).open_index()
    if merge:
        index.merge_landmarks(name, new_name)
        print_result(f"Merged {name} into {new_name}.")
        return
    try:
        index.rename(name, new_name)
    except NameInUseError as error:
        raise LandmarkError(f"{error} If both are the same landmark, add --merge.") from error
    print_result(f"Renamed {name} to {new_name}.")
