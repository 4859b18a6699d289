"""Renders search results as a grid of captioned images."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from landsight.frames.image import Image, scale_to_long_side

TILE_SIZE = 200
_MATCHES_PER_ROW = 5
_MARGIN = 10
_LINE_HEIGHT = 18
_FONT_SIZE = 13
_MAX_TEXT_LENGTH = 100
_SYSTEM_FONT_NAMES = ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf")


@dataclass(frozen=True)
class Tile:
    image: Image | None
    """None if the image is no longer readable."""
    heading: str
    caption: str


def render_contact_sheet(searches: Sequence[Sequence[Tile]]) -> Pillow.Image:
    """Each of `searches` is a query and its matches. The query starts a new row, and the matches wrap to its right."""
    rows: list[list[Tile | None]] = []
    for query, *matches in searches:
        for start in range(0, max(1, len(matches)), _MATCHES_PER_ROW):
            rows.append([None if start else query, *matches[start : start + _MATCHES_PER_ROW]])
    cell_width, cell_height = TILE_SIZE + _MARGIN, TILE_SIZE + 2 * _LINE_HEIGHT + 2 * _MARGIN
    sheet = Pillow.new("RGB", (_MARGIN + cell_width * max(map(len, rows)), _MARGIN + cell_height * len(rows)), "white")
    for row_index, tiles in enumerate(rows):
        for column_index, tile in enumerate(tiles):
            if tile:
                position = (_MARGIN + column_index * cell_width, _MARGIN + row_index * cell_height)
                sheet.paste(_render_tile(tile, is_query=column_index == 0), position)
    return sheet


@cache
def _load_font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's built-in font has no accented characters, so it is only the fallback."""
    for name in _SYSTEM_FONT_NAMES:
        with suppress(OSError):
            return ImageFont.truetype(name, _FONT_SIZE)
    return ImageFont.load_default(_FONT_SIZE)


def _render_tile(tile: Tile, is_query: bool) -> Pillow.Image:
    cell = Pillow.new("RGB", (TILE_SIZE, TILE_SIZE + 2 * _LINE_HEIGHT + _MARGIN), "white")
    canvas, font = ImageDraw.Draw(cell), _load_font()
    image_box = (0, 0, TILE_SIZE - 1, TILE_SIZE - 1)
    canvas.rectangle(image_box, "#eeeeee")
    if tile.image is None:
        canvas.text((TILE_SIZE / 2, TILE_SIZE / 2), "cannot be read", "#555555", font, "mm")
    else:
        thumbnail = Pillow.fromarray(scale_to_long_side(tile.image, TILE_SIZE)[..., ::-1])
        cell.paste(thumbnail, ((TILE_SIZE - thumbnail.width) // 2, (TILE_SIZE - thumbnail.height) // 2))
    if is_query:
        canvas.rectangle(image_box, outline="#0b62d6", width=3)
    # The heading is a name, which is truncated at its end. The caption is a path, which is truncated at its start.
    heading = tile.heading[:_MAX_TEXT_LENGTH]
    while canvas.textlength(heading, font) > TILE_SIZE:
        heading = heading[:-2] + "…"
    caption = " ".join(tile.caption.split())[-_MAX_TEXT_LENGTH:]
    while canvas.textlength(caption, font) > TILE_SIZE:
        caption = "…" + caption[2:]
    canvas.text((0, TILE_SIZE + 4), heading, "black", font)
    canvas.text((0, TILE_SIZE + 4 + _LINE_HEIGHT), caption, "#555555", font)
    return cell
