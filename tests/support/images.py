"""Encoding of test images, and a fake limit on the memory for decoding them."""

import io

from landsight.frames import memory

MB = 2**20


def encode_image(image, image_format, **options):
    content = io.BytesIO()
    image.save(content, image_format, **options)
    return content.getvalue()


def fake_available_memory(monkeypatch, directory, byte_count):
    (directory / "meminfo").write_text(f"MemFree:  1 kB\nMemAvailable:  {byte_count // 1024} kB\n")
    monkeypatch.setattr(memory, "PROC_DIRECTORY", directory)
    monkeypatch.setattr(memory, "_trim_heap", lambda: None)  # It would reconfigure the test process's allocator.
