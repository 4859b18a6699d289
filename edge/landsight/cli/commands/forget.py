from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_message, print_result
from landsight.cli.options import index_options
from landsight.text import format_count


@click.command("forget")
@click.argument("names", nargs=-1, metavar="NAME...")
@click.option(
    "--ignored", "delete_negatives", is_flag=True, help="Delete the negative examples that `teach --ignore` added."
)
@index_options
def command(
    names: tuple[str, ...], delete_negatives: bool, index_path: Path | None, settings_path: Path | None
) -> None:
    """Delete landmarks and their stored photos.

    `landsight undo` can restore them until `landsight erase` is run.

    \b
    Example:
      landsight forget "Town hall"
    """
    if bool(names) == delete_negatives:
        raise click.UsageError("Name the landmarks to forget, or give --ignored by itself.")
    from landsight.index.leftovers import find_retained_copies

    index = CommandConfig(settings_path, index_path).open_index()
    if delete_negatives:
        negative_ids = [photo.id for photo in index.photos() if photo.landmark_id is None]
        index.forget_photos(*negative_ids)
        print_result(f"Forgot {format_count(len(negative_ids), 'view')} to ignore.")
    else:
        index.forget(*names)
        print_result(f"Forgot {', '.join(names)}.")
    if retained_paths := find_retained_copies(index.path):
        print_message(
            f"A copy remains in {', '.join(map(str, retained_paths))}. "
            "`landsight undo` restores it, and `landsight erase` deletes it permanently."
        )
