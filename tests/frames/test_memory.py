import platform
import re
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pillow_heif
import pytest
from PIL import Image as Pillow

from landsight import PictureError
from landsight.frames import memory
from landsight.frames.pictures import read_frame
from support.images import MB, encode_image, fake_available_memory

SIZE = (4000, 3000)
LARGE_IMAGES = {
    "progressive JPEG": ("RGB", "JPEG", {"progressive": True, "subsampling": 0}),
    "progressive CMYK JPEG": ("CMYK", "JPEG", {"progressive": True}),
    "PNG": ("RGB", "PNG", {"compress_level": 1}),
    "16-bit PNG": ("I;16", "PNG", {"compress_level": 1}),
    "animated PNG": ("RGB", "PNG", {"save_all": True, "append_images": [Pillow.new("RGB", SIZE)], "disposal": 1}),
    "lossy WebP": ("RGB", "WEBP", {"method": 0}),
    "lossless WebP": ("RGB", "WEBP", {"method": 0, "lossless": True}),
    "transparent WebP": ("RGBA", "WEBP", {"method": 0}),
    "single-strip TIFF": ("RGB", "TIFF", {"compression": "tiff_lzw", "strip_size": 2**30}),
    "BMP": ("RGB", "BMP", {}),
    "GIF": ("L", "GIF", {}),
    "HEIC": ("RGB", "HEIF", {"enc_params": {"preset": "ultrafast"}}),
    "tiled HEIC": ("RGB", "HEIF", {"enc_params": {"preset": "ultrafast"}, "tile_size": 512}),
    "AVIF": ("RGB", "AVIF", {"speed": 10}),
    "JPEG 2000": ("L", "JPEG2000", {}),
}


@cache
def build_large_image(name):
    pillow_heif.register_heif_opener()
    mode, image_format, options = LARGE_IMAGES[name]
    return encode_image(Pillow.new(mode, SIZE, 90), image_format, **options)


@pytest.mark.parametrize("name", LARGE_IMAGES)
def test_read_frame_rejects_a_large_image_only_if_memory_is_insufficient(tmp_path, monkeypatch, name):
    content = build_large_image(name)
    fake_available_memory(monkeypatch, tmp_path, 50 * MB)
    with pytest.raises(PictureError, match=r"memory \(reading it needs about \d+ MB, and 34 MB are available"):
        read_frame(content)
    fake_available_memory(monkeypatch, tmp_path, 250 * MB)
    assert read_frame(content).shape == (180, 240, 3)


def test_baseline_jpeg_estimate_is_small_unless_components_have_separate_scans(tmp_path, monkeypatch):
    content = encode_image(Pillow.new("RGB", SIZE), "JPEG", subsampling=0)
    fake_available_memory(monkeypatch, tmp_path, 50 * MB)
    assert read_frame(content).shape == (180, 240, 3)
    with pytest.raises(PictureError, match="needs about"):
        read_frame(content[: content.index(b"\xff\xda")] + b"\xff\xda\0\x08\x01\x01\0\0\x3f\0" + bytes(100))


def test_gif_estimate_uses_the_frame_size_if_it_exceeds_the_canvas(tmp_path, monkeypatch):
    content = build_large_image("GIF")
    fake_available_memory(monkeypatch, tmp_path, 30 * MB)
    with pytest.raises(PictureError, match="needs about"):
        read_frame(content[:6] + struct.pack("<HH", 1, 1) + content[10:])


def test_read_frame_rejects_a_file_larger_than_the_available_memory(tmp_path, monkeypatch):
    with (tmp_path / "large.tif").open("wb") as file:
        file.truncate(300 * MB)
    fake_available_memory(monkeypatch, tmp_path, 200 * MB)
    with pytest.raises(PictureError, match="needs about 300 MB"):
        read_frame(tmp_path / "large.tif")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/system.slice/landsight.service",
            {
                "system.slice/landsight.service/memory.max": "max",
                "system.slice/memory.max": 300 * MB,
                "system.slice/memory.current": 250 * MB,
                "system.slice/memory.stat": f"anon 1\ninactive_file {20 * MB}\nactive_file {10 * MB}",
            },
        ),
        ("0::/", {"memory.max": "max", "memory.high": 100 * MB, "memory.current": 20 * MB}),
        (
            "5:cpu:/other\n4:memory:/docker/hidden",
            {
                "memory/memory.limit_in_bytes": 300 * MB,
                "memory/memory.usage_in_bytes": 250 * MB,
                "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {30 * MB}",
            },
        ),
    ],
    ids=["v2 ancestor", "v2 high", "v1"],
)
def test_available_memory_is_bounded_by_the_cgroup_limit(tmp_path, monkeypatch, membership, files):
    fake_available_memory(monkeypatch, tmp_path, 1000 * MB)
    monkeypatch.setattr(memory, "CGROUP_DIRECTORY", tmp_path)
    for name, value in (files | {"self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert memory.get_available_memory() == 80 * MB


@pytest.mark.parametrize(
    ("available_mb", "request_mb", "is_concurrent"), [(300, 100, True), (200, 100, False), (9000, 200, False)]
)
def test_reservations_overlap_only_if_they_fit_together(tmp_path, monkeypatch, available_mb, request_mb, is_concurrent):
    fake_available_memory(monkeypatch, tmp_path, available_mb * MB)
    admitted = threading.Event()

    def reserve_and_signal():
        with memory.reserve_memory(request_mb * MB):
            admitted.set()

    with ThreadPoolExecutor(1) as pool:
        with memory.reserve_memory(request_mb * MB):
            future = pool.submit(reserve_and_signal)
            assert admitted.wait(60 if is_concurrent else 0.2) == is_concurrent
        future.result(60)


RLIMIT_PROGRAM = """
import resource, sys, threading, cv2, pillow_heif
from concurrent.futures import ThreadPoolExecutor
from PIL import Image
from landsight.frames.pictures import PictureError, read_frame

def read_shape(path):
    try:
        return read_frame(path).shape
    except PictureError as error:
        return error

cv2.setNumThreads(0)
Image.init()
with ThreadPoolExecutor(3) as pool:
    barrier = threading.Barrier(3)
    list(pool.map(barrier.wait, [60] * 3))  # Starts every thread before the limit applies.
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + int(sys.argv[1]) * 2**20,) * 2)
    print(*pool.map(read_shape, sys.argv[2:]), sep="\\n")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux's RLIMIT_AS")
@pytest.mark.parametrize("headroom_mb", [60, 150, 260, 600])
def test_concurrent_reads_under_an_address_space_limit_never_report_corruption(tmp_path, headroom_mb):
    for name in LARGE_IMAGES:
        (tmp_path / name).write_bytes(build_large_image(name))
    command = [sys.executable, "-c", RLIMIT_PROGRAM, str(headroom_mb), *(tmp_path / name for name in LARGE_IMAGES)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout.splitlines()
    expected = r"\(180, 240, 3\)" if headroom_mb == 600 else r"\(180, 240, 3\)|too large for this device's memory"
    assert {name: line for name, line in zip(LARGE_IMAGES, lines, strict=True) if not re.search(expected, line)} == {}


REPEATED_READ_PROGRAM = """
import sys
from concurrent.futures import ThreadPoolExecutor
from landsight.frames import memory
from landsight.frames.pictures import read_frame

def get_resident_bytes():
    return int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]) * 1024

limit = get_resident_bytes() + 200 * 2**20
memory.get_available_memory = lambda: limit - get_resident_bytes()
with ThreadPoolExecutor(6) as pool:
    print(len(list(pool.map(read_frame, sys.argv[1:] * 4))))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="requires glibc's allocator")
def test_memory_freed_by_earlier_reads_is_available_to_later_reads(tmp_path):
    paths = [tmp_path / name for name in ("PNG", "HEIC", "progressive JPEG")]
    for path in paths:
        path.write_bytes(build_large_image(path.name))
    result = subprocess.run([sys.executable, "-c", REPEATED_READ_PROGRAM, *paths], capture_output=True, timeout=120)
    assert result.stdout == b"12\n", result.stderr
