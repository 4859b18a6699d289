from __future__ import annotations

from textwrap import shorten, wrap
from typing import TYPE_CHECKING, Any

import click

from landsight.cli.console import print_image_error, print_json, print_result
from landsight.cli.options import json_option, photos_argument
from landsight.errors import PictureError
from landsight.features import catalog
from landsight.text import format_count

if TYPE_CHECKING:
    import numpy as np

    from landsight.features.keypoints import Keypoints
    from landsight.frames.image import Image

_MAX_PRINTED_KEYPOINT_COUNT = 5
_MAX_GLOBAL_FEATURE_MEGAPIXELS = 25
_MAX_LOCAL_FEATURE_MEGAPIXELS = 4  # SIFT needs 250 MB per megapixel.


@click.command("describe")
@photos_argument
@click.option(
    "--feature", "feature_name", default="fcth", show_default=True, metavar="NAME", help=", ".join(catalog.NAMES)
)
@click.option("--full-size", is_flag=True, help="Do not scale the photo to 240 px first.")
@json_option
def command(input_paths: tuple[str, ...], feature_name: str, full_size: bool, as_json: bool) -> None:
    """Print a feature's descriptor of each photo.

    A directory expands to all the photos in it.

    \b
    Example:
      landsight describe --feature fcth --json tower.jpg
    """
    from landsight.frames.directories import expand_directories
    from landsight.frames.pictures import read_frame
    from landsight.parallel import map_images

    feature = catalog.feature(feature_name)
    max_megapixels = _MAX_LOCAL_FEATURE_MEGAPIXELS if feature.is_local else _MAX_GLOBAL_FEATURE_MEGAPIXELS

    def extract_descriptor(image_path: str) -> dict[str, Any]:
        image = _read_full_size_image(image_path, max_megapixels) if full_size else read_frame(image_path)
        return _serialize_descriptor(feature.describe(image))

    has_errors = False
    # At full size, one extraction can take gigabytes, so they must not run concurrently.
    for image_path, result in map_images(extract_descriptor, expand_directories(input_paths), sequential=full_size):
        if isinstance(result, PictureError):
            has_errors = True
            print_image_error(image_path, result, as_json)
        elif as_json:
            print_json({"source": image_path} | result)
        else:
            _print_descriptor(f"{image_path}: {feature_name}", result["values"], result.get("xy"))
    if has_errors:
        raise SystemExit(1)


def _read_full_size_image(image_path: str, max_megapixels: int) -> Image:
    from landsight.frames.decoding import read_dimensions
    from landsight.frames.pictures import read_image, read_image_file

    width, height = read_dimensions(content := read_image_file(image_path))
    if width * height > max_megapixels * 10**6:
        raise PictureError(f"It has over {max_megapixels} megapixels. Leave out --full-size, or save a smaller copy.")
    return read_image(content)


def _serialize_descriptor(descriptor: np.ndarray | Keypoints) -> dict[str, Any]:
    from landsight.features.keypoints import Keypoints

    if isinstance(descriptor, Keypoints):
        return {"values": descriptor.descriptors.tolist(), "xy": descriptor.xy.astype(float).round(2).tolist()}
    return {"values": descriptor.tolist()}


def _print_descriptor(heading: str, values: list[Any], points: list[list[float]] | None) -> None:
    """For a local feature, `values` has one row for each of `points`. For a global one, `points` is None."""
    if points is None:
        print_result(f"{heading}, {format_count(len(values), 'value')}")
        lines = wrap(" ".join(f"{value:.4g}" for value in values), 96)
    else:
        print_result(f"{heading}, {format_count(len(points), 'keypoint')}")
        lines = [
            f"at {x:6.1f},{y:6.1f}: {shorten(' '.join(map(str, row)), 78, placeholder=' …')}"
            for (x, y), row in zip(points[:_MAX_PRINTED_KEYPOINT_COUNT], values, strict=False)
        ]
        if len(points) > _MAX_PRINTED_KEYPOINT_COUNT:
            lines.append("… --json prints them all.")
    for line in lines:
        print_result(f"  {line}")
