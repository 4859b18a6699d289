"""Raspberry Pi camera modules, through picamera2."""

from __future__ import annotations

import importlib.util
import logging
import math
import os
from contextlib import suppress
from typing import Any

from landsight.errors import SourceError
from landsight.sources.source import Focus, ImageStream

_CAPTURE_TIMEOUT_SECONDS = 3.0
_MIN_SENSOR_FPS = 10
"""picamera2 discards the start-up frames, which at a lower rate would take many seconds."""
_MAX_STARTUP_FRAME_COUNT = 10
_MIN_FIELD_FRACTION = 0.97
"""A mode with this fraction of the largest field of view counts as full, because binning can drop a few edge rows."""

_LIST_CAMERAS_HINT = "`rpicam-hello --list-cameras` lists the detected cameras."
_INSTALL_HINT = (
    "Run `sudo apt install python3-picamera2`, and use a virtual environment "
    "that has --system-site-packages and the system's NumPy."
)


def list_camera_numbers() -> list[int]:
    """The attached camera modules. picamera2 also lists USB cameras, which OpenCV supports better."""
    if importlib.util.find_spec("picamera2") is None:
        return []
    cameras = _import_camera_class().global_camera_info()
    return [number for number, info in enumerate(cameras) if "/usb" not in info["Id"]]


def read_camera(camera_number: int | None, fps: float, width: int, focus: Focus) -> ImageStream:
    """Yield the full field of view, scaled to `width` by the camera's ISP. None selects the first camera module."""
    # Imported first: without picamera2 this raises the install hint, while the list would only be empty.
    camera_class = _import_camera_class()
    attached_numbers = list_camera_numbers()
    if not attached_numbers or camera_number not in (None, *attached_numbers):
        raise SourceError(f"The Pi camera was not found. Switch off and check its cable; {_LIST_CAMERAS_HINT}")
    if not hasattr(camera_class, "cancel_all_and_flush"):  # Added in the same release as capture timeouts.
        raise SourceError(
            "picamera2 is older than 0.3.20. Run `sudo apt update && sudo apt install python3-picamera2`."
        )
    camera = _open_camera(camera_class, attached_numbers[0] if camera_number is None else camera_number)
    try:
        sensor_fps = _configure_camera(camera, fps, width, focus)
        frame_stride = math.ceil(round(sensor_fps / fps, 6))
        camera.start()
        yield camera.capture_array("main", wait=_CAPTURE_TIMEOUT_SECONDS + _MAX_STARTUP_FRAME_COUNT / sensor_fps)
        while True:
            for _ in range(frame_stride):
                image = camera.capture_array("main", wait=_CAPTURE_TIMEOUT_SECONDS)
            yield image
    except TimeoutError as error:
        raise SourceError("The Pi camera has stopped sending frames. Check its cable and power supply.") from error
    except (RuntimeError, OSError) as error:
        raise SourceError(f"The Pi camera failed ({error}). {_LIST_CAMERAS_HINT}") from error
    finally:
        camera.cancel_all_and_flush()  # Otherwise `close` would block indefinitely on a capture that timed out.
        _close_camera(camera)


def _import_camera_class() -> Any:
    # Each attempt to reopen the camera would add a dozen lines to the journal.
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # ValueError: pip has replaced the NumPy that it was built for.
        raise SourceError(f"Cannot load picamera2 ({error}). {_INSTALL_HINT}") from error
    return Picamera2


def _open_camera(camera_class: Any, camera_number: int) -> Any:
    # A constructor that fails leaks a pipe, and may leave the camera acquired. Releasing them requires the object.
    camera = object.__new__(camera_class)
    try:
        camera.__init__(camera_number)
    except (RuntimeError, OSError) as error:
        _close_camera(camera)
        raise SourceError(_format_open_error(error)) from error
    return camera


def _close_camera(camera: Any) -> None:
    # On a partially constructed object, `close` releases the camera and then fails.
    with suppress(AttributeError, KeyError, RuntimeError, OSError):
        camera.close()
    camera.is_open = False  # Otherwise the destructor would release it again.
    if hasattr(camera, "notifymeread") and not camera.notifymeread.closed:
        camera.notifymeread.close()
        os.close(camera.notifyme_w)


def _format_open_error(error: BaseException) -> str:
    while error.__cause__:  # picamera2 wraps most causes in one generic message.
        error = error.__cause__
    if "busy" in str(error):
        return "The Pi camera is busy. Stop the program that uses it (the service: `sudo systemctl stop landsight`)."
    if "dma_heap" in str(error) or "dmaHeap" in str(error):
        return (
            f"The Pi camera cannot allocate buffers ({error}). "
            "Check that /dev/dma_heap exists, and that this user is in the group video."
        )
    return f"Cannot open the Pi camera ({error}). {_LIST_CAMERAS_HINT}"


def _configure_camera(camera: Any, fps: float, width: int, focus: Focus) -> float:
    """Return the sensor's frame rate: a multiple of `fps`, if the sensor mode is fast enough."""
    # For a small output size, picamera2 would select a mode that crops to the center of the sensor.
    mode = _select_sensor_mode(camera.sensor_modes, width)
    field_width, field_height = mode["crop_limits"][2:]
    output_width = min(width, mode["size"][0]) // 2 * 2
    # An aspect ratio other than that of the field of view would be cropped.
    output_height = round(output_width * field_height / field_width / 2) * 2
    sensor_fps = min(fps * math.ceil(_MIN_SENSOR_FPS / fps), mode["fps"])
    frame_microseconds = round(1e6 / sensor_fps)
    camera.configure(
        camera.create_preview_configuration(
            # libcamera's format names are reversed: RGB888 is BGR in memory.
            main={"size": (output_width, output_height), "format": "RGB888"},
            sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
            controls={"FrameDurationLimits": (frame_microseconds, frame_microseconds)},
            queue=False,  # A queued frame may be older than the request for it.
        )
    )
    if "AfMode" in camera.camera_controls:  # After `configure`, which resets the controls.
        camera.set_controls(_build_focus_controls(focus))
    return sensor_fps


def _select_sensor_mode(modes: list[dict[str, Any]], width: int) -> dict[str, Any]:
    """Among the modes with the full field of view, the smallest that is at least `width` wide, or else the largest."""

    def compute_field_area(mode: dict[str, Any]) -> int:
        return mode["crop_limits"][2] * mode["crop_limits"][3]

    min_area = _MIN_FIELD_FRACTION * max(map(compute_field_area, modes))
    full_field_modes = [mode for mode in modes if compute_field_area(mode) >= min_area]
    return min(full_field_modes, key=lambda mode: (-min(mode["size"][0], width), mode["size"], -mode["bit_depth"]))


def _build_focus_controls(focus: Focus) -> dict[str, Any]:
    from libcamera import controls

    if focus == "auto":
        return {"AfMode": controls.AfModeEnum.Continuous}
    return {"AfMode": controls.AfModeEnum.Manual, "LensPosition": 0.0 if focus == "infinity" else 1 / focus}
