from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_image_error, print_json, print_message, print_result
from landsight.cli.options import FILE, index_options, json_option, photos_argument
from landsight.errors import PictureError

if TYPE_CHECKING:
    from landsight import Index, Match
    from landsight.frames.pictures import ImageInput
    from landsight.retrieval.contact_sheet import Tile

_MAX_TILE_COUNT = 1000


@click.command("search")
@photos_argument
@click.option(
    "--top",
    "match_count",
    type=click.IntRange(1, 10_000),
    default=10,
    show_default=True,
    help="The number of matches per photo.",
)
@click.option(
    "--sheet", "sheet_path", type=FILE, metavar="FILE", help="Also write a contact sheet to a new .jpg or .png file."
)
@index_options
@json_option
def command(
    input_paths: tuple[str, ...],
    match_count: int,
    sheet_path: Path | None,
    index_path: Path | None,
    settings_path: Path | None,
    as_json: bool,
) -> None:
    """List the images most similar to each photo.

    The index is a landmark index from `teach`, or a codes-only index from `collect`.

    \b
    Example:
      landsight search street.jpg --index archive.codes --sheet similar.jpg
    """
    from landsight.frames.directories import expand_directories
    from landsight.index.database import is_codes_only
    from landsight.parallel import map_images
    from landsight.retrieval.collection import Collection
    from landsight.retrieval.contact_sheet import render_contact_sheet

    query_paths = expand_directories(input_paths)
    if sheet_path:
        _validate_sheet_options(sheet_path, len(query_paths), match_count)
    config = CommandConfig(settings_path, index_path)
    index_path = config.get_index_path()
    index = Collection(index_path) if is_codes_only(index_path) else config.open_index()
    has_errors, tile_rows = False, []
    for query_path, matches in map_images(lambda path: index.search(path, match_count), query_paths, sequential=True):
        if isinstance(matches, PictureError):
            has_errors = True
            print_image_error(query_path, matches, as_json)
            continue
        _print_matches(query_path, matches, as_json)
        if sheet_path:
            tile_rows.append(_load_tile_row(query_path, matches, None if isinstance(index, Collection) else index))
    if sheet_path and tile_rows:
        render_contact_sheet(tile_rows).save(sheet_path, quality=90)
    if has_errors:
        raise SystemExit(1)


def _validate_sheet_options(sheet_path: Path, query_count: int, match_count: int) -> None:
    if sheet_path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise click.UsageError("The name of the sheet must end in .jpg or .png.")
    if query_count * max(match_count, 5) > _MAX_TILE_COUNT:
        raise click.UsageError(f"A sheet holds {_MAX_TILE_COUNT:,} matches at most. Give fewer photos, or lower --top.")
    if sheet_path.exists():  # `--sheet *.jpg` must not overwrite a photo.
        raise click.UsageError(f"There is a file {sheet_path} already. Give the sheet another name.")


def _print_matches(query_path: str, matches: list[Match], as_json: bool) -> None:
    if as_json:
        print_json({"source": query_path, "matches": [match.to_json() for match in matches]})
        return
    print_result(f"{query_path}:")
    for rank, match in enumerate(matches, 1):
        print_result(f"{rank:>4}  {match.score:5.2f}  " + "  ".join(filter(None, (match.label, match.path))))


def _load_tile_row(query_path: str, matches: list[Match], landmark_index: Index | None) -> list[Tile]:
    """Without a `landmark_index`, which stores its photos, each match is read from its original path."""
    tiles = [_load_tile(query_path, "Query", query_path)]
    for rank, match in enumerate(matches, 1):
        image = landmark_index.photo(match.photo_id) if landmark_index and match.photo_id else match.path
        tiles.append(_load_tile(image, f"{rank}.  {match.score:.2f}  {match.label or ''}", match.path))
    return tiles


def _load_tile(image: ImageInput, heading: str, caption: str) -> Tile:
    from landsight.frames.pictures import read_image
    from landsight.retrieval.contact_sheet import TILE_SIZE, Tile

    try:
        return Tile(read_image(image, TILE_SIZE), heading, caption)
    except PictureError as error:
        print_message(f"The sheet has no image of {caption}: {error}")
        return Tile(None, heading, caption)
