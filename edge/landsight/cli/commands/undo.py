from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_json, print_message, print_result
from landsight.cli.options import index_options, json_option
from landsight.text import format_count

if TYPE_CHECKING:
    from landsight import Change


@click.command("undo")
@click.argument("change_id", required=False, metavar="[ID]")
@click.option("--list", "list_only", is_flag=True, help="List the recent changes with their ids, newest first.")
@click.option("--redo", is_flag=True, help="Revert an undo.")
@index_options
@json_option
def command(
    change_id: str | None,
    list_only: bool,
    redo: bool,
    index_path: Path | None,
    settings_path: Path | None,
    as_json: bool,
) -> None:
    """Revert a sync, forget, import or edit.

    It reverts the latest change that deleted or overwrote something, or the change ID. Photos and texts that were
    added since then are preserved. The service can keep running.

    \b
    Examples:
      landsight undo
      landsight undo --list
    """
    if list_only and (redo or change_id):
        raise click.UsageError("--list changes nothing. Give it without --redo or an ID.")
    index = CommandConfig(settings_path, index_path).open_index()
    if list_only:
        _print_changes(index.list_changes(), as_json)
        return
    result = index.redo(change_id) if redo else index.undo(change_id)
    if as_json:
        print_json(result.to_json())
        return
    print_result(f"{'Redone' if redo else 'Undone'}: {result.description}.")
    for verb, photo_count in (("Restored", result.added), ("Removed", result.removed)):
        if photo_count:
            print_result(f"{verb} {format_count(photo_count, 'photo')}.")
    for note in result.notes:
        print_result(note)
    print_message(f"`landsight undo{'' if redo else ' --redo'}` reverts this.")


def _print_changes(changes: list[Change], as_json: bool) -> None:
    if not changes:
        print_message("There are no changes to undo.")
    for change in changes:
        if as_json:
            print_json(change.to_json())
        else:
            timestamp, suffix = change.time[:16].replace("T", " "), "  (undone)" if change.is_undone else ""
            print_result(f"{change.id:<16}  {timestamp}  {change.description}{suffix}")
