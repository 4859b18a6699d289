"""Structural checks of video containers.

FFmpeg skips a corrupt container structure without reporting it to OpenCV. Frame counts cannot reveal that, because an
intact file also has fewer frames than declared if it has a variable frame rate, an edit list or a longer audio track.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import BinaryIO

_EBML_SEGMENT, _EBML_CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_TS_PACKET_BYTES = 188
_ZERO_FILL = bytes(1024)


class _ContainerError(Exception):
    pass


def find_container_defect(path: Path, has_missing_frames: bool) -> str | None:
    """The first defect of an MP4, MOV, Matroska, WebM, AVI, FLV or MPEG-TS file, as a predicate for a message."""
    if not path.is_file():  # A pipe cannot be read twice.
        return None
    with path.open("rb") as file:
        container = _Container(file)
        header = container.read(0, 1024)
        try:
            if header[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
                _check_mp4(container, has_missing_frames)
            elif header.startswith(b"\x1a\x45\xdf\xa3"):
                _check_matroska(container)
            elif header.startswith(b"RIFF"):
                _check_avi(container)
            elif header.startswith(b"FLV"):
                _check_flv(container)
            elif header[::_TS_PACKET_BYTES].startswith(b"GGGG"):
                _check_transport_stream(container, prefix_bytes=0)
            elif header[4 :: _TS_PACKET_BYTES + 4].startswith(b"GGGG"):
                _check_transport_stream(container, prefix_bytes=4)
        except _ContainerError as error:
            return str(error)
    return None


class _Container:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)

    def read(self, offset: int, byte_count: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(byte_count)

    def check_end(self, end: int) -> int:
        if end > self.size:
            raise _ContainerError(f"is cut short: it has {self.size:,} of at least {end:,} bytes")
        return end


def _check_data(is_valid: bool, offset: int) -> None:
    if not is_valid:
        raise _ContainerError(f"is damaged: its data is invalid at byte {offset:,}")


def _is_fourcc(code: bytes) -> bool:
    return code.isascii() and code.decode().isprintable()


def _check_mp4(container: _Container, has_missing_frames: bool) -> None:
    offset, is_fragmented = 0, False
    while offset + 8 <= container.size:
        header = container.read(offset, 16)
        size, box_type = int.from_bytes(header[:4]), header[4:8]
        size = int.from_bytes(header[8:]) if size == 1 else size or container.size - offset
        if size < 8 or not _is_fourcc(box_type):
            _check_data(not is_fragmented, offset)  # Cameras append vendor data to an unfragmented file.
            return
        if box_type in (b"moov", b"moof", b"mdat"):
            end = container.check_end(offset + size)
            # An interrupted copy into a preallocated file ends in zeros, which OpenCV reports as a normal end.
            if box_type == b"mdat" and has_missing_frames and size > len(_ZERO_FILL):
                _check_data(container.read(end - len(_ZERO_FILL), len(_ZERO_FILL)) != _ZERO_FILL, end - len(_ZERO_FILL))
        is_fragmented |= box_type == b"moof"
        offset += size


def _check_matroska(container: _Container) -> None:
    offset, segment_end = 0, container.size
    while offset < segment_end:
        header = container.read(offset, 12).ljust(12, b"\xff")
        # The leading zero bits of an EBML integer give its length.
        id_length = 9 - header[0].bit_length()
        _check_data(id_length <= 4 and header[id_length] != 0, offset)
        size_length = 9 - header[id_length].bit_length()
        unknown_size = (1 << 7 * size_length) - 1
        size = int.from_bytes(header[id_length : id_length + size_length]) & unknown_size
        offset = container.check_end(offset + id_length + size_length)
        if size != unknown_size:  # A live recording declares no size for its segment and clusters.
            end = container.check_end(offset + size)
            if header.startswith(_EBML_SEGMENT):
                segment_end = end if size else container.size
            elif not header.startswith(_EBML_CLUSTER):
                offset = end


def _check_avi(container: _Container) -> None:
    offset = riff_end = 0
    while len(header := container.read(offset, 8)) == 8 and (offset < riff_end or header.startswith(b"RIFF")):
        chunk_id, size = header[:4], int.from_bytes(header[4:], "little")
        _check_data(_is_fourcc(chunk_id), offset)
        has_unknown_size = chunk_id in (b"RIFF", b"LIST") and size in (0, 0xFFFFFFFF)  # Written to a pipe.
        end = container.size if has_unknown_size else container.check_end(offset + 8 + size)
        if chunk_id == b"RIFF":
            riff_end = end
        has_frames = chunk_id == b"RIFF" or (chunk_id == b"LIST" and container.read(offset + 8, 4) == b"movi")
        offset = offset + 12 if has_frames else end + size % 2


def _check_flv(container: _Container) -> None:
    offset = int.from_bytes(container.read(5, 4)) + 4
    while header := container.read(offset, 4):
        _check_data(header[0] & 0x1F in (8, 9, 15, 18), offset)  # Audio, video and metadata tags.
        offset = container.check_end(offset + 11 + int.from_bytes(header[1:])) + 4


def _check_transport_stream(container: _Container, prefix_bytes: int) -> None:
    packet_bytes = prefix_bytes + _TS_PACKET_BYTES
    block_bytes = 4096 * packet_bytes
    for offset in range(0, container.size, block_bytes):
        sync_bytes = container.read(offset, block_bytes)[prefix_bytes::packet_bytes]
        valid_count = len(sync_bytes) - len(sync_bytes.lstrip(b"G"))
        _check_data(valid_count == len(sync_bytes), offset + valid_count * packet_bytes)
    container.check_end(container.size + -container.size % packet_bytes)
