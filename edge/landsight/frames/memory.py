"""Admission control for large allocations.

Linux overcommits, so an allocation that does not fit succeeds and the process is killed later. Callers therefore
declare their peak memory first.
"""

from __future__ import annotations

import ctypes
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from landsight.errors import PictureError

PROC_DIRECTORY = Path("/proc")
CGROUP_DIRECTORY = Path("/sys/fs/cgroup")

_HEADROOM_BYTES = 16 * 2**20
"""Reserved for the rest of the process. Allocations up to this size are admitted without a check."""
_EXCLUSIVE_BYTES = 128 * 2**20
"""Allocations over this size never overlap each other, so more cores do not multiply the peak."""
_LOW_MEMORY_BYTES = 2**30
"""The heap is trimmed when less than this is available."""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # The parameters of mallopt, from malloc.h.

_queue_lock = threading.Lock()
_reservation_released = threading.Condition()
_reservations: list[int] = []


def create_memory_error(detail: str = "an allocation failed") -> PictureError:
    return PictureError(
        f"It is too large for this device's memory ({detail}). Save a smaller copy, or a JPEG that is not progressive."
    )


@contextmanager
def reserve_memory(byte_count: int) -> Iterator[None]:
    """Wait until `byte_count` fits along with other threads' reservations, or raise if it never can. Not reentrant."""
    is_tracked = byte_count > _HEADROOM_BYTES
    if is_tracked:
        _acquire_reservation(byte_count)
    try:
        yield
    except MemoryError as error:
        raise create_memory_error() from error
    finally:
        if is_tracked:
            with _reservation_released:
                _reservations.remove(byte_count)
                _reservation_released.notify_all()


def get_available_memory() -> float:
    """The bytes that this process can still allocate without swapping. Infinite where there is no /proc."""
    system_bytes = 1024 * _read_number(PROC_DIRECTORY / "meminfo", "MemAvailable:", math.inf)
    return min(system_bytes, get_rlimit_headroom(), *_get_cgroup_headrooms())


def get_rlimit_headroom() -> float:
    """The bytes left under RLIMIT_AS and RLIMIT_DATA, past which allocations fail."""
    limits, status = PROC_DIRECTORY / "self/limits", PROC_DIRECTORY / "self/status"
    return min(
        _read_number(limits, limit, math.inf) - 1024 * _read_number(status, usage, 0)
        for limit, usage in (("Max address space", "VmSize:"), ("Max data size", "VmData:"))
    )


def _acquire_reservation(byte_count: int) -> None:
    with _reservation_released:
        _check_capacity(byte_count)
    # Holding the queue lock while waiting keeps smaller requests from starving a large one.
    with _queue_lock, _reservation_released:
        while not _is_admissible(byte_count):
            _reservation_released.wait()
        _reservations.append(byte_count)


def _check_capacity(byte_count: int) -> float:
    """Return the usable bytes, or raise if `byte_count` exceeds them even after every reservation is released."""
    if (available_bytes := get_available_memory()) < _LOW_MEMORY_BYTES:
        _trim_heap()
        available_bytes = get_available_memory()
    usable_bytes = available_bytes - _HEADROOM_BYTES
    if byte_count > (upper_bound := usable_bytes + sum(_reservations)):
        required_mb, available_mb = byte_count >> 20, int(max(0, upper_bound)) >> 20
        raise create_memory_error(f"reading it needs about {required_mb:,} MB, and {available_mb:,} MB are available")
    return usable_bytes


def _is_admissible(byte_count: int) -> bool:
    has_capacity = byte_count + sum(_reservations) <= _check_capacity(byte_count)
    return has_capacity and min(byte_count, max(_reservations, default=0)) <= _EXCLUSIVE_BYTES


def _trim_heap() -> None:
    """glibc retains up to 64 MB of freed memory per thread, which counts as used and could get an image rejected."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.mallopt(_M_TRIM_THRESHOLD, 8 * 2**20)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # Setting the other threshold stops this one from adapting.
        libc.malloc_trim(0)


def _get_cgroup_headrooms() -> Iterator[float]:
    """The bytes left under each limit of this process's cgroup and of its ancestors, in cgroup v2 and v1."""
    memberships = re.findall(r"^\d+:(|memory):/(.*)$", _read_text(PROC_DIRECTORY / "self/cgroup"), re.MULTILINE)
    for controller, cgroup_path in memberships:
        limit_files = ("memory.limit_in_bytes",) if controller else ("memory.max", "memory.high")
        usage_file, prefix = ("memory.usage_in_bytes", "total_") if controller else ("memory.current", "")
        for ancestor in (Path(cgroup_path), *Path(cgroup_path).parents):
            directory = CGROUP_DIRECTORY / controller / ancestor
            limit = min(_read_number(directory / name, "", math.inf) for name in limit_files)
            if limit < 2**62:  # Version 1 writes "no limit" as a huge number.
                # Usage includes the page cache, which the kernel reclaims before it kills.
                cache_keys = (f"{prefix}active_file", f"{prefix}inactive_file")
                cache_bytes = sum(_read_number(directory / "memory.stat", key, 0) for key in cache_keys)
                yield limit - _read_number(directory / usage_file, "", 0) + cache_bytes


def _read_number(path: Path, key: str, default: float) -> float:
    """The integer after `key` at the start of a line, or `default` for a missing file, "max" or "unlimited"."""
    match = re.search(rf"^{key}[ \t]*(\d+)", _read_text(path), re.MULTILINE)
    return int(match[1]) if match else default


def _read_text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
