from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_image_error, print_json, print_result
from landsight.cli.options import OUTPUT_DIRECTORY, index_options, json_option, min_confidence_option, photos_argument
from landsight.errors import PictureError
from landsight.text import format_answer

if TYPE_CHECKING:
    from landsight import Answer, Index

_MIN_CONFIDENCE_TO_SHOW_NEAREST = 0.1


@click.command("recognize")
@photos_argument
@min_confidence_option
@click.option("--explain", is_flag=True, help="Save an image of each photo beside its match, with matching keypoints.")
@click.option(
    "--explain-to",
    "output_directory",
    type=OUTPUT_DIRECTORY,
    metavar="DIRECTORY",
    help="Where to save those images; implies --explain.  [default: the current directory]",
)
@index_options
@json_option
def command(
    input_paths: tuple[str, ...],
    min_confidence: float | None,
    explain: bool,
    output_directory: Path | None,
    index_path: Path | None,
    settings_path: Path | None,
    as_json: bool,
) -> None:
    """Print the landmark in each photo, or unknown.

    A directory expands to all the photos in it.

    \b
    Example:
      landsight recognize --explain street.jpg
    """
    from landsight.frames.directories import expand_directories

    config = CommandConfig(settings_path, index_path)
    if min_confidence is None:
        min_confidence = config.get_file_setting("min_confidence")
    if explain and output_directory is None:
        output_directory = Path()
    index = config.open_index()
    image_paths = expand_directories(input_paths)
    has_errors = False
    for image_path, answer in zip(image_paths, index.recognize_many(image_paths, min_confidence), strict=True):
        if isinstance(answer, PictureError):
            has_errors = True
            print_image_error(image_path, answer, as_json)
            continue
        explanation_path = _save_explanation(index, image_path, answer, output_directory) if output_directory else None
        _print_answer(image_path, answer, explanation_path, as_json)
    if has_errors:
        raise SystemExit(1)


def _print_answer(image_path: str, answer: Answer, explanation_path: Path | None, as_json: bool) -> None:
    if as_json:
        explanation = {"explanation": str(explanation_path)} if explanation_path else {}
        print_json({"source": image_path} | answer.to_json() | explanation)
        return
    line = f"{image_path}: {format_answer(answer.label, answer.confidence)}"
    if answer.label is None and answer.confidence >= _MIN_CONFIDENCE_TO_SHOW_NEAREST:
        line += f" (nearest: {answer.candidates[0].label}, {answer.confidence:.0%})"
    if explanation_path:
        line += f"  see {explanation_path}"
    print_result(line)


def _save_explanation(index: Index, image_path: str, answer: Answer, output_directory: Path) -> Path:
    """Write to the first unused name: `<stem>-explained.jpg`, `<stem>-explained-2.jpg` and so on."""
    from landsight.frames.pictures import encode_jpeg

    output_directory.mkdir(parents=True, exist_ok=True)
    suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
    candidate_paths = (output_directory / f"{Path(image_path).stem}-explained{suffix}.jpg" for suffix in suffixes)
    output_path = next(path for path in candidate_paths if not path.exists())
    output_path.write_bytes(encode_jpeg(index.explain(image_path, answer)))
    return output_path
