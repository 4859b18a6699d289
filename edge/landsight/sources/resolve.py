"""Resolution of the `--source` option to a `Source`."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from landsight.errors import PictureError, SourceError
from landsight.frames.directories import find_images, is_image_file
from landsight.frames.image import FRAME_LONG_SIDE
from landsight.frames.pictures import read_image
from landsight.parallel import map_images
from landsight.sources import picamera, video
from landsight.sources.source import CAPTURE_LONG_SIDE, Focus, ImageStream, Source

log = logging.getLogger(__name__)

_STREAM_SCHEME = re.compile(r"(rtsps?|https?)://", re.IGNORECASE)
# Captures the scheme and the host. A password can precede the host or be in the path. If it contains a slash, the
# host is ambiguous, and there is no match.
_STREAM_URL = re.compile(r"(\w+://)(?:[^/]*@)?([\w.-]+(?::[0-9]+)?|\[[0-9a-fA-F:]+\](?::[0-9]+)?)(?:[/?][^@]*)?")
_USAGE_HINT = "Use pi, usb, a camera's number, rtsp://..., a video, a directory of images, or simulated."


def resolve_source(spec: str | None, *, fps: float = 10, zoom: float = 1, focus: Focus = "auto") -> Source:
    """Return the source that `spec` names, without opening it. None selects the first attached camera.

    `zoom` multiplies the requested resolution, for a caller that crops the images.
    """
    if spec is None:
        return _create_camera_source("the camera", partial(_open_first_camera, fps, zoom, focus))
    if spec == "simulated":
        from landsight.sources import simulated

        return simulated.create_live_source(fps)
    if match := re.fullmatch(r"pi(?::([0-9]{1,3}))?", spec):
        camera_number = int(match[1]) if match[1] else None
        return _create_camera_source("the Pi camera", partial(_open_pi_camera, camera_number, fps, zoom, focus))
    if spec == "usb":
        return _create_camera_source("the USB camera", partial(_open_first_usb_camera, fps, zoom))
    if re.fullmatch(r"[0-9]{1,3}", spec) or spec.startswith(("/dev/video", "/dev/v4l/")):
        device = int(spec) if spec.isdigit() else spec
        return _create_camera_source(f"camera {spec}", partial(video.read_usb_camera, device, fps, zoom))
    if _STREAM_SCHEME.match(spec):
        name = "".join(match.groups()) if (match := _STREAM_URL.fullmatch(spec)) else "the network camera"
        return _create_camera_source(name, partial(video.read_network_stream, spec, name, fps))
    return _resolve_recording(spec, round(FRAME_LONG_SIDE * zoom))


def _create_camera_source(name: str, open_stream: Callable[[], ImageStream]) -> Source:
    return Source(name, is_live=True, open=open_stream)


def _resolve_recording(spec: str, long_side: int) -> Source:
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if not os.access(path, os.F_OK):
        # A mistyped URL can contain a password.
        redacted_spec = "at that address" if re.search(r"@|:/|[?=]", spec) else f"'{spec}'"
        raise SourceError(f"There is no source {redacted_spec}. {_USAGE_HINT}")
    if not path.is_dir() and not is_image_file(path):
        return Source(spec, is_live=False, open=partial(video.read_video_file, path))
    image_paths = list(find_images(path)) if path.is_dir() else [path]
    if not image_paths:
        raise SourceError(f"There are no images in {path}. {_USAGE_HINT}")
    return Source(spec, is_live=False, open=partial(_read_image_files, image_paths, long_side))


def _read_image_files(paths: list[Path], long_side: int) -> ImageStream:
    failure_count = 0
    for path, result in map_images(partial(read_image, long_side=long_side), paths):
        if isinstance(result, PictureError):
            failure_count += 1
            log.warning("Skipped %s: %s", path, result)
        else:
            yield result
    if failure_count:
        raise SourceError(f"Could not read {failure_count:,} of {len(paths):,} images. Replace or remove them.")


def _open_first_camera(fps: float, zoom: float, focus: Focus) -> ImageStream:
    if picamera.list_camera_numbers():
        return _open_pi_camera(None, fps, zoom, focus)
    return _open_first_usb_camera(fps, zoom)


def _open_pi_camera(camera_number: int | None, fps: float, zoom: float, focus: Focus) -> ImageStream:
    return picamera.read_camera(camera_number, fps, round(CAPTURE_LONG_SIDE * zoom), focus)


def _open_first_usb_camera(fps: float, zoom: float) -> ImageStream:
    if (device := video.find_first_usb_camera()) is None:
        raise SourceError(
            "No camera was found. Plug one in (a Pi camera also needs `sudo apt install python3-picamera2`), "
            "or try --source simulated."
        )
    return video.read_usb_camera(device, fps, zoom)
