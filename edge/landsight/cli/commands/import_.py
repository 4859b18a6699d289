from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_message, print_result, print_undo_hint
from landsight.cli.options import FILE, index_options

if TYPE_CHECKING:
    from landsight.index.merge import ImportResult


@click.command("import")
@click.argument("source_path", type=FILE, metavar="FILE")
@click.option("--restore", is_flag=True, help="Also restore FILE's photos and texts that were deleted from this index.")
@index_options
def command(source_path: Path, restore: bool, index_path: Path | None, settings_path: Path | None) -> None:
    """Import an index that was taught elsewhere.

    Local changes are preserved. Importing a newer version of FILE applies its additions, renames, texts and deletions.
    `landsight undo` reverts an import. A damaged index is repaired from FILE.

    \b
    Example:
      landsight import museum.landsight
    """
    index = CommandConfig(settings_path, index_path).open_index(create=True, allow_damaged=True)
    print_import_result(index.import_from(source_path, restore=restore))


def print_import_result(result: ImportResult) -> None:
    for note in result.notes:
        print_result(note)
    print_result(result.format_summary())
    if result.removed:
        print_undo_hint()
    if result.left_out:
        print_message("To restore what was forgotten here, import the file with --restore.")
