from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.commands.import_ import print_import_result
from landsight.cli.config import CommandConfig
from landsight.cli.options import FILE, index_options


@click.command("merge")
@click.argument("source_paths", nargs=-1, required=True, type=FILE, metavar="FILE...")
@index_options
def command(source_paths: tuple[Path, ...], index_path: Path | None, settings_path: Path | None) -> None:
    """Merge several indexes into one.

    The index is created if it is missing, and receives the photos of every FILE. Landmarks with the same name are
    merged. Codes-only shards can be merged with each other, but not with landmark indexes.

    \b
    Example:
      landsight merge north.landsight south.landsight --index city.landsight
    """
    from landsight.index.database import is_codes_only
    from landsight.retrieval.store import merge_shards

    config = CommandConfig(settings_path, index_path)
    if is_codes_only(source_paths[0]):
        result = merge_shards(config.get_index_path(), source_paths)
    else:
        result = config.open_index(create=True, allow_damaged=True).import_from(*source_paths)
    print_import_result(result)
