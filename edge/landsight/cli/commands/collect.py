from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.console import print_message, print_result
from landsight.cli.options import EXISTING_DIRECTORY
from landsight.cli.progress import show_progress
from landsight.text import format_count, format_counts


@click.command("collect")
@click.argument("directories", nargs=-1, required=True, type=EXISTING_DIRECTORY, metavar="DIRECTORY...")
@click.option(
    "--index",
    "index_path",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The codes-only index.",
)
def command(directories: tuple[Path, ...], index_path: Path) -> None:
    """Index up to millions of images for `search`.

    A codes-only index stores each image's path and a 24-byte code, but no pixels and no label. Run the command
    again to resume after an interruption, or to add new images.

    \b
    Example:
      landsight collect archive/ --index archive.codes
    """
    from landsight.retrieval.collect import collect_images

    result = collect_images(
        index_path.expanduser(),
        directories,
        lambda path, reason: print_message(f"Skipped {path}: {reason}"),
        show_progress,
    )
    headline = f"Collected {format_count(result.added_count, 'new image')}"
    print_result(format_counts(headline, {"known already": result.existing_count, "skipped": result.skipped_count}))
    if result.skipped_count:
        raise SystemExit(1)
