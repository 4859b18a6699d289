"""Video files, USB cameras and network cameras, through OpenCV."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2

from landsight.errors import SourceError
from landsight.frames.image import convert_array_to_bgr
from landsight.sources.containers import find_container_defect
from landsight.sources.source import ImageStream

VIDEO_DEVICES_DIRECTORY = Path("/sys/class/video4linux")
WARM_UP_SECONDS = 0.5
"""A webcam's first frames are dark, until its automatic exposure converges."""

_MIN_READ_RETRY_COUNT, _MAX_READ_RETRY_COUNT = 500, 50_000
"""Bounds on consecutive failed reads of a file, whose declared frame count can be missing or far too high."""
_STREAM_OPTIONS = (
    *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 12_000),  # Opening waits for a key frame, which can take several seconds.
    *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 5_000),
    *(cv2.CAP_PROP_N_THREADS, 1),  # Each additional decoding thread would add one frame of latency.
)


def read_video_file(path: Path) -> ImageStream:
    """Yield every decodable frame, and then raise `SourceError` if the file is truncated or corrupt."""
    open_error_message = f"{path} is not a video that can be read. Copy it again, or convert it to MP4."
    with _open_capture(str(path.absolute()), cv2.CAP_FFMPEG, open_error_message) as capture:
        # Phones store video unrotated with a rotation tag, which OpenCV 4.11 ignores by default.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        declared_count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        frame_count = failure_count = 0
        first_error_index = None
        # OpenCV reports an undecodable packet like the end of the file, so only a later frame distinguishes them.
        while failure_count < min(max(declared_count - frame_count, _MIN_READ_RETRY_COUNT), _MAX_READ_RETRY_COUNT):
            is_decoded, image = capture.read()
            if not is_decoded:
                failure_count += 1
                continue
            if failure_count and first_error_index is None:
                first_error_index = frame_count
            frame_count, failure_count = frame_count + 1, 0
            yield convert_array_to_bgr(image)
    if frame_count == 0:
        raise SourceError(open_error_message)
    try:
        defect = find_container_defect(path, has_missing_frames=frame_count < declared_count)
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}. Check the file and its disk.") from error
    if not defect and first_error_index is not None:
        defect = f"is damaged: decoding first failed at frame {first_error_index + 1:,}"
    if defect:
        raise SourceError(f"{path} {defect}. Its decodable frames ({frame_count:,}) were read. Copy it again.")


def find_first_usb_camera() -> int | str | None:
    if sys.platform != "linux":
        return 0
    # A Pi has a dozen video nodes that are codecs, and each webcam has a second node for metadata.
    for node in sorted(VIDEO_DEVICES_DIRECTORY.glob("video*")):
        if "/usb" in str(node.resolve()) and (node / "index").read_text().strip() == "0":
            return f"/dev/{node.name}"
    return None


def read_usb_camera(device: int | str, fps: float, zoom: float) -> ImageStream:
    """Yield frames at up to `fps`, requesting `zoom` times the camera's default resolution."""
    open_error_message = (
        f"Cannot open camera {device}. Check that it is plugged in, that no other program is using it, "
        "and that you may use cameras (Linux: the group `video`; macOS and Windows: the privacy settings)."
    )
    with _open_capture(device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY, open_error_message) as capture:
        if zoom > 1:
            default_size = {key: capture.get(key) for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)}
            for key, length in default_size.items():
                capture.set(key, round(length * zoom))
        yield from _read_throttled(capture, fps, WARM_UP_SECONDS)
        raise SourceError(
            f"Camera {device} delivers no frames. Check its cable, and that no other program is using it."
        )


def read_network_stream(url: str, name: str, fps: float) -> ImageStream:
    """Yield frames at up to `fps`. Errors contain `name` instead of `url`, which can include a password."""
    open_error_message = f"Cannot open {name}. Check that it is switched on, and its address, user and password."
    with _open_capture(url, cv2.CAP_FFMPEG, open_error_message, _STREAM_OPTIONS) as capture:
        yield from _read_throttled(capture, fps)
        raise SourceError(f"Lost the stream from {name}. Check the camera and the network.")


def _read_throttled(capture: cv2.VideoCapture, fps: float, warm_up_seconds: float = 0) -> ImageStream:
    """Grab every frame, so that the driver's queue stays empty, but retrieve only `fps` per second."""
    next_frame_time = time.monotonic() + warm_up_seconds
    while capture.grab():
        if (now := time.monotonic()) >= next_frame_time:
            is_decoded, image = capture.retrieve()
            if is_decoded:
                next_frame_time = max(next_frame_time + 1 / fps, now)
                yield convert_array_to_bgr(image)


@contextmanager
def _open_capture(
    target: int | str, backend: int, error_message: str, options: Sequence[int] = ()
) -> Iterator[cv2.VideoCapture]:
    # The log messages of FFmpeg and OpenCV can contain a URL with its password.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    # By default a read fails after 4,096 consecutive audio packets, which would be reported as corruption.
    os.environ["OPENCV_FFMPEG_READ_ATTEMPTS"] = str(2**30)
    capture = cv2.VideoCapture(target, backend, list(options))
    try:
        if not capture.isOpened():
            raise SourceError(error_message)
        yield capture
    finally:
        capture.release()
