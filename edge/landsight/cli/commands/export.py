from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_result
from landsight.cli.options import OUTPUT_DIRECTORY, index_options
from landsight.text import format_count


@click.command("export")
@click.argument("output_directory", type=OUTPUT_DIRECTORY, metavar="DIRECTORY")
@index_options
def command(output_directory: Path, index_path: Path | None, settings_path: Path | None) -> None:
    """Write the stored photos to a directory.

    DIRECTORY must be new or empty, and can be taught again. From a damaged index, the intact photos are exported.

    \b
    Example:
      landsight export saved-photos/
    """
    from landsight.index.export import export_index

    result = export_index(CommandConfig(settings_path, index_path).get_index_path(), output_directory)
    print_result(f"Exported {format_count(result.photos, 'photo')} to {output_directory}.")
    if result.damaged:
        raise click.ClickException(
            "The index is damaged, and some of it was lost. Teach the exported directory into a new index."
        )
