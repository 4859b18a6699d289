"""Identifies the BLAS library behind NumPy's matrix products."""

from __future__ import annotations

import re
from pathlib import Path

from landsight.device.protocols import Status

# NumPy's build information cannot tell: Debian selects the implementation of libblas.so.3 at load time.
MEMORY_MAPS_FILE = Path("/proc/self/maps")

_LIBRARY_PATTERN = re.compile(r"/.*/lib\w*(?:blas|blis|mkl_rt)[^/\n]*$", re.MULTILINE)
_REFERENCE_DIRECTORY_NAME = "blas"


def check_library() -> Status | None:
    """Inspect this process, which must have imported NumPy. Return None if no BLAS is mapped, or outside Linux."""
    if not MEMORY_MAPS_FILE.exists():
        return None
    paths = map(Path, _LIBRARY_PATTERN.findall(MEMORY_MAPS_FILE.read_text(errors="replace")))
    # OpenCV's wheel bundles an OpenBLAS that NumPy does not use.
    libraries = sorted(path for path in paths if not path.parent.name.startswith("opencv"))
    if any(library.parent.name == _REFERENCE_DIRECTORY_NAME for library in libraries):
        return Status(
            False,
            "NumPy uses the unoptimized reference BLAS, which slows recognition. "
            "Run `sudo apt install libopenblas0-pthread`, then restart Landsight.",
        )
    return Status(True, f"NumPy uses {libraries[0].parent.name}/{libraries[0].name}") if libraries else None
