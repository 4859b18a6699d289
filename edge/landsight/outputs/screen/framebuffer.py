"""A display that the kernel drives: HDMI, DSI, or an SPI panel with a device tree overlay."""

from __future__ import annotations

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2
import numpy as np

from landsight.errors import LandsightError
from landsight.frames.image import Image, rotate_image
from landsight.outputs.screen.panel import PanelError
from landsight.settings.screen import ScreenSettings

# From linux/fb.h: the ioctl requests, and their structures up to the last field that is read.
_FBIOGET_VSCREENINFO, _FBIOGET_FSCREENINFO = 0x4600, 0x4602
_FB_VAR_SCREENINFO = struct.Struct("2I8x3I4xI")  # xres, yres, xoffset, yoffset, bits_per_pixel, red.offset
_FB_FIX_SCREENINFO = struct.Struct("16xL4I3HI")  # Ends with line_length.

# Keyed by bits per pixel, and whether red is in the low bits.
_COLOR_CONVERSIONS = {
    (16, False): cv2.COLOR_BGR2BGR565,
    (16, True): cv2.COLOR_RGB2BGR565,
    (24, False): None,
    (24, True): cv2.COLOR_BGR2RGB,
    (32, False): cv2.COLOR_BGR2BGRA,
    (32, True): cv2.COLOR_BGR2RGBA,
}


class Framebuffer:
    is_monochrome = False

    def __init__(self, settings: ScreenSettings) -> None:
        self._path = settings.framebuffer
        self._rotation = settings.rotation
        with self._open_device() as file_descriptor:
            variable_info = _read_screen_info(file_descriptor, _FBIOGET_VSCREENINFO, _FB_VAR_SCREENINFO)
            stride = _read_screen_info(file_descriptor, _FBIOGET_FSCREENINFO, _FB_FIX_SCREENINFO)[-1]
        width, height, x_offset, y_offset, bits_per_pixel, red_offset = variable_info
        pixel_format = bits_per_pixel, (red_offset == 0) != settings.bgr
        if pixel_format not in _COLOR_CONVERSIONS:
            raise LandsightError(
                f"{self._path} has {bits_per_pixel} bits per pixel. Set 16 or 32, as with: fbset -depth 16"
            )
        self._color_conversion = _COLOR_CONVERSIONS[pixel_format]
        self.size = (height, width) if settings.rotation % 180 else (width, height)
        self._byte_offset = y_offset * stride
        self._buffer = np.zeros((height, stride), np.uint8)
        bytes_per_pixel = bits_per_pixel // 8
        self._visible_region = self._buffer[:, x_offset * bytes_per_pixel : (x_offset + width) * bytes_per_pixel]
        self._lock_descriptor = self._acquire_lock()

    def show(self, image: Image) -> None:
        pixels: np.ndarray = rotate_image(image, self._rotation)
        if self._color_conversion is not None:
            pixels = cv2.cvtColor(pixels, self._color_conversion)
        self._visible_region[:] = pixels.reshape(len(pixels), -1)
        self._write_buffer()

    def close(self) -> None:
        """Clear the screen, which would otherwise keep showing the last label after the service has stopped."""
        self._buffer[:] = 0
        with suppress(PanelError):
            self._write_buffer()
        os.close(self._lock_descriptor)

    def _acquire_lock(self) -> int:
        """The kernel allows concurrent writers. The lock is held until the returned file descriptor is closed."""
        with self._open_device() as file_descriptor:
            try:
                fcntl.flock(file_descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PanelError(
                    f"Another Landsight draws on {self._path}. Stop it, or change `framebuffer` under [screen]."
                ) from None
            return os.dup(file_descriptor)

    def _write_buffer(self) -> None:
        with self._open_device() as file_descriptor:
            os.pwrite(file_descriptor, self._buffer.data, self._byte_offset)

    @contextmanager
    def _open_device(self) -> Iterator[int]:
        try:
            with self._path.open("r+b", buffering=0) as file:
                yield file.fileno()
        except OSError as error:
            raise PanelError(
                f"The screen {self._path} cannot be used: {error.strerror}. Check that it is connected, "
                "that `framebuffer` under [screen] names it, and that this user is in the group video."
            ) from error


def _read_screen_info(file_descriptor: int, request: int, structure: struct.Struct) -> tuple[int, ...]:
    # The kernel writes the complete structure, which is longer than `structure`.
    return structure.unpack_from(fcntl.ioctl(file_descriptor, request, bytes(256)))
