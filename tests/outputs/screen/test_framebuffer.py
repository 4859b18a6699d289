import fcntl
import struct

import numpy as np
import pytest

from landsight.errors import LandsightError
from landsight.outputs.screen.output import open_panel
from landsight.settings.screen import ScreenSettings


@pytest.fixture
def framebuffer_path(tmp_path):
    (path := tmp_path / "fb0").touch()
    return path


@pytest.fixture
def open_framebuffer(framebuffer_path, monkeypatch):
    """A function that opens a regular file as a framebuffer of 6×4 pixels with a stride of 32 bytes."""

    def open_framebuffer(bits_per_pixel, red_offset, **options):
        responses = {
            0x4600: struct.pack("9I", 6, 4, 8, 8, 0, 0, bits_per_pixel, 0, red_offset),  # FBIOGET_VSCREENINFO
            0x4602: struct.pack("16sL4I3HI", b"fake", 0, 0, 0, 0, 0, 0, 0, 0, 32),  # FBIOGET_FSCREENINFO
        }
        monkeypatch.setattr(fcntl, "ioctl", lambda _, request, buffer: responses[request].ljust(len(buffer), b"\0"))
        return open_panel(ScreenSettings(panel="framebuffer", framebuffer=framebuffer_path, **options))

    return open_framebuffer


@pytest.mark.parametrize(
    ("bits_per_pixel", "red_offset", "expected_pixel"),
    [
        (16, 11, b"\0\xf8"),
        (16, 0, b"\x1f\0"),
        (24, 16, b"\0\0\xff"),
        (32, 16, b"\0\0\xff\xff"),
        (32, 0, b"\xff\0\0\xff"),
    ],
)
def test_framebuffer_writes_native_pixel_format_and_clears_on_close(
    open_framebuffer, framebuffer_path, red_frame, bits_per_pixel, red_offset, expected_pixel
):
    panel = open_framebuffer(bits_per_pixel, red_offset)
    panel.show(red_frame[:4, :6])
    assert framebuffer_path.read_bytes() == (expected_pixel * 6).ljust(32, b"\0") * 4
    panel.close()
    assert framebuffer_path.read_bytes() == bytes(128)


def test_framebuffer_rotates_clockwise(open_framebuffer, framebuffer_path):
    panel = open_framebuffer(16, 11, rotation=90)
    image = np.zeros((6, 4, 3), np.uint8)
    image[0, 0] = 255
    panel.show(image)
    assert (panel.size, framebuffer_path.read_bytes().index(b"\xff\xff")) == ((4, 6), 10)


def test_framebuffer_is_exclusive_until_it_is_closed(open_framebuffer):
    panel = open_framebuffer(16, 11)
    with pytest.raises(LandsightError, match="Another Landsight draws"):
        open_framebuffer(16, 11)
    panel.close()
    open_framebuffer(16, 11).close()


def test_framebuffer_rejects_indexed_color(open_framebuffer):
    with pytest.raises(LandsightError, match="8 bits per pixel"):
        open_framebuffer(8, 0)
