from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_result, require_confirmation
from landsight.cli.options import index_options


@click.command("erase")
@click.option("--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation.")
@index_options
def command(is_confirmed: bool, index_path: Path | None, settings_path: Path | None) -> None:
    """Permanently delete forgotten photos.

    It deletes the undo history and every other copy of forgotten photos beside the index. The current landmarks and
    your own backups are not affected.

    \b
    Example:
      landsight erase --yes
    """
    from landsight.index.leftovers import erase_leftovers, find_retained_copies

    index_path = CommandConfig(settings_path, index_path).get_index_path()
    if (retained_paths := find_retained_copies(index_path)) and not is_confirmed:
        require_confirmation(f"Erase {', '.join(map(str, retained_paths))}? No earlier change can then be undone.")
    for erased_path in erase_leftovers(index_path):
        print_result(f"Erased {erased_path}.")
    if not retained_paths:
        print_result(f"There is nothing to erase beside {index_path}.")
