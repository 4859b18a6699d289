from __future__ import annotations

from pathlib import Path

import click

from landsight.cli.config import CommandConfig
from landsight.cli.console import print_json, print_result
from landsight.cli.options import FILE, index_options, json_option, source_option
from landsight.text import format_answer

_JPEG_QUALITY = 92


@click.command("shutter")
@source_option
@click.option(
    "--save",
    "output_path",
    type=FILE,
    metavar="JPEG",
    help="Also save the camera's image, to check its rotation, region and focus.",
)
@index_options
@json_option
def command(
    source_spec: str | None,
    output_path: Path | None,
    index_path: Path | None,
    settings_path: Path | None,
    as_json: bool,
) -> None:
    """Recognise the camera's current frame.

    If Landsight is running, that process captures the frame, and also shows the answer on its outputs.

    \b
    Example:
      landsight shutter --save view.jpg
    """
    from landsight.cli.camera_access import open_camera_control
    from landsight.frames.pictures import encode_jpeg

    config = CommandConfig(settings_path, index_path, {"source": source_spec})
    with open_camera_control(config, allow_service=source_spec is None, create_index=output_path is not None) as camera:
        answer = camera.trigger_shutter()
        if output_path:
            output_path.write_bytes(encode_jpeg(camera.capture_image(), _JPEG_QUALITY))
    if as_json:
        print_json(answer.to_json())
    else:
        print_result(format_answer(answer.label, answer.confidence))
