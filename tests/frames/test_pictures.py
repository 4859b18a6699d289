import io
import itertools
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from landsight import PictureError
from landsight.frames.image import scale_to_long_side
from landsight.frames.pictures import MAX_FILE_BYTES, is_single_image, load_content, read_frame, read_image
from landsight.sources.scenes.rendering import LANDMARK_TEXTS, render_image
from support.data import DATA_DIRECTORY, requires_shared_data
from support.images import encode_image

BGR = render_image(next(iter(LANDMARK_TEXTS)), 0)
RGB = Pillow.fromarray(BGR[..., ::-1])
GRAY = np.asarray(RGB.convert("L"))
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM", "QOI", "TGA"]


def compute_mean_error(actual, expected):
    assert actual.shape == expected.shape
    return np.abs(actual.astype(int) - expected).mean()


@pytest.mark.parametrize(
    ("mode", "image_format"),
    [("RGB", image_format) for image_format in FORMATS] + [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG")],
)
def test_read_frame_returns_the_same_frame_for_every_format(mode, image_format):
    assert compute_mean_error(read_frame(encode_image(RGB.convert(mode), image_format)), read_frame(BGR)) < 4


@pytest.mark.parametrize(
    ("values", "image_format"),
    [
        (GRAY, "PNG"),
        (GRAY.astype("<u2") * 257, "PNG"),
        ((GRAY.astype("<u2") * 257).astype(">u2"), "TIFF"),
        (GRAY.astype(np.int32) * 257, "TIFF"),
        (GRAY.astype(np.float32) / 255, "TIFF"),
    ],
)
def test_read_image_scales_grayscale_of_any_bit_depth_to_8_bits(values, image_format):
    assert np.array_equal(read_image(encode_image(Pillow.fromarray(values), image_format))[..., 1], GRAY)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_read_frame_composites_every_strip_of_a_transparent_image_on_white(mode):
    options = {"transparency": 0} if mode == "P" else {}
    assert (read_frame(encode_image(Pillow.new(mode, (1500, 1500)), "PNG", **options)) == 255).all()


def test_conversion_in_strips_matches_scaling_the_full_image():
    image = RGB.resize((1600, 1200))
    assert (
        compute_mean_error(
            read_frame(encode_image(image, "BMP")), scale_to_long_side(np.asarray(image)[..., ::-1], 240)
        )
        < 1
    )


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(10))
def test_read_image_applies_exif_orientation_once(image_format, orientation):
    image = RGB.resize((64, 48))
    image.getexif()[ExifTags.Base.Orientation] = orientation
    options = {} if image_format == "TIFF" else {"quality": 95}
    content = encode_image(image, image_format, exif=image.getexif().tobytes(), **options)
    assert compute_mean_error(read_image(content), np.asarray(ImageOps.exif_transpose(image))[..., ::-1]) < 5


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP"])
def test_read_frame_ignores_corrupt_exif_data(image_format):
    assert (
        compute_mean_error(read_frame(encode_image(RGB, image_format, exif=b"Exif\0\0nonsense")), read_frame(BGR)) < 4
    )


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (b"", "not an image"),
        (b"<html>", "not an image"),
        (b"\0\0\0\x18ftypmp42" + bytes(50), "not an image"),
        (encode_image(RGB, "JPEG")[:3000], "damaged"),
        ("no such file.jpg", "no such file"),
        (".", "directory"),
        (np.zeros((4, 4, 3)), "uint8"),
        (None, "type NoneType is not an image"),
        (7, "type int is not an image"),
        ([[0, 0]], "type list is not an image"),
        (Pillow.new("RGB", (0, 5)), "no pixels"),
        (b"\xff\x0a" + bytes(50), "JPEG XL file.*Export it as a JPEG"),
        (b"\0\0\0\x0cJXL \r\n\x87\n" + bytes(50), "JPEG XL"),
        (b"\0\0\0\x18ftypcrx " + bytes(50), "Canon raw"),
        (b"II*\0\x10\0\0\0CR\x02\0" + bytes(50), "Canon raw"),
        (b"FUJIFILMCCD-RAW " + bytes(50), "Fujifilm raw"),
        (encode_image(RGB, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "DNG raw file.*Export it as a JPEG"),
        (encode_image(RGB, "TIFF", tiffinfo={254: 1, 330: 8}), "camera raw"),
    ],
    ids=itertools.count(),
)
def test_read_frame_reports_the_cause_for_invalid_input(value, message):
    with pytest.raises(PictureError, match=message):
        read_frame(value)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=150)
@given(st.sampled_from(FORMATS), st.integers(0, 400), st.integers(0, 7))
def test_read_frame_returns_a_frame_or_raises_a_one_line_error_after_a_bit_flip(image_format, position, bit):
    content = bytearray(encode_image(RGB.resize((64, 48)), image_format))
    content[position % len(content)] ^= 1 << bit
    try:
        assert max(read_frame(bytes(content)).shape) == 240
    except PictureError as error:
        assert "\n" not in str(error)


def test_read_image_returns_the_composite_image_of_a_psd():
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, RGB.height, RGB.width, 8, 3) + bytes(14)
    assert np.array_equal(read_image(header + b"".join(band.tobytes() for band in RGB.split())), BGR)


@pytest.mark.parametrize("mode", Pillow.MODES)
def test_read_image_accepts_any_pil_mode_without_modifying_the_image(mode):
    intermediate_mode = {"La": "LA", "RGBa": "RGBA"}.get(mode, "RGB")
    if mode.startswith("I;16"):
        values = GRAY.astype(np.uint16) * 257  # Both bytes are equal, so byte order does not matter.
        image = Pillow.frombytes(mode, RGB.size, values.tobytes())
    else:
        image = RGB.convert("L").convert(intermediate_mode).convert(mode)
    original = image.copy()
    expected = np.asarray(image, np.uint8) * 255 if mode == "1" else GRAY
    assert compute_mean_error(read_image(image)[..., 1], expected) < (20 if mode in ("P", "PA") else 2)
    assert (image.mode, image.tobytes()) == (mode, original.tobytes())


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_read_frame_applies_the_orientation_of_a_pil_image_and_leaves_it_open(image_format):
    exif = Pillow.Exif()
    exif[ExifTags.Base.Orientation] = 6
    content = encode_image(RGB, image_format, exif=exif)
    with Pillow.open(io.BytesIO(content)) as image:
        assert read_frame(image).shape == (240, 180, 3)
        assert np.array_equal(load_content(image), read_image(content))
        assert image.tobytes() == Pillow.open(io.BytesIO(content)).tobytes()


def test_read_frame_rejects_a_closed_pil_image():
    image = RGB.copy()
    image.close()
    with pytest.raises(PictureError, match="Pass an open image"):
        read_frame(image)


@pytest.mark.parametrize("bytes_type", [bytes, bytearray, memoryview])
def test_read_image_decodes_bytes_like_objects_as_file_content(bytes_type):
    content = encode_image(RGB, "PNG")
    assert type(load_content(bytes_type(content))) is bytes
    assert np.array_equal(read_image(bytes_type(content)), BGR)


def test_is_single_image_distinguishes_images_from_collections():
    images = ["a.jpg", Path("a.jpg"), b"", bytearray(), memoryview(b""), RGB, BGR, GRAY]
    others = [["a.jpg"], (BGR,), BGR[None], np.array(["a.jpg"]), np.array([Path("a.jpg")]), None]
    assert [is_single_image(value) for value in images + others] == [True] * len(images) + [False] * len(others)


def build_png_with_declared_size(width, height):
    content = encode_image(Pillow.new("RGB", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux's RLIMIT_AS")
def test_read_frame_enforces_size_limits_under_an_address_space_limit(tmp_path):
    (tmp_path / "within_limits").write_bytes(encode_image(Pillow.new("L", (16320, 12240), 90), "JPEG"))
    (tmp_path / "too_many_pixels").write_bytes(build_png_with_declared_size(17_000, 17_000))
    (tmp_path / "too_tall").write_bytes(build_png_with_declared_size(1, 200_000_000))
    (tmp_path / "exceeds_memory").write_bytes(build_png_with_declared_size(15_000, 15_000))
    with (tmp_path / "file_too_large").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    program = """
import resource, sys, cv2
from landsight.frames.pictures import PictureError, read_frame
cv2.setNumThreads(0)
limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for path in sys.argv[1:]:
    try:
        print(read_frame(path).shape)
    except PictureError as error:
        print(error)
"""
    expected = {
        "within_limits": "(180, 240, 3)",
        "too_many_pixels": "megapixels",
        "too_tall": "a side",
        "exceeds_memory": "memory",
        "file_too_large": "512 MB",
    }
    command = [sys.executable, "-c", program, *(tmp_path / name for name in expected)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout.splitlines()
    assert [phrase for phrase, line in zip(expected.values(), lines, strict=True) if phrase not in line] == []


@requires_shared_data
def test_read_frame_decodes_every_sample_file():
    shapes = [read_frame(path).shape for path in (DATA_DIRECTORY / "formats").iterdir()]
    assert len(shapes) >= 35
    assert all(max(shape) == 240 and shape[2] == 3 for shape in shapes)


@requires_shared_data
@pytest.mark.parametrize("series", ["Landscape", "Portrait"])
def test_read_frame_returns_the_same_frame_for_all_exif_orientation_samples(series):
    first, *others = (read_frame(DATA_DIRECTORY / "formats" / f"{series}_{number}.jpg") for number in range(1, 9))
    assert max(compute_mean_error(first, other) for other in others) < 3  # Each image shows a different digit.


@requires_shared_data
@pytest.mark.parametrize("name", ["arrow.heic", "iphone_13_pro_max.HEIC"])
def test_frame_from_a_heic_thumbnail_matches_the_primary_image(name):
    path = DATA_DIRECTORY / "formats" / name
    assert (
        compute_mean_error(read_frame(path), read_frame(read_image(path, 640))) < 10
    )  # The thumbnail is slightly less sharp.
