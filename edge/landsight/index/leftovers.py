"""Side files of an index that can contain photos which were deleted from it."""

from __future__ import annotations

import glob
import itertools
import shutil
from pathlib import Path

from landsight.index.backup import delete_database, get_temporary_path
from landsight.index.history import get_history_path


def get_transfer_prefix(index_path: Path) -> str:
    """The name prefix of the temporary directories for uploads and downloads."""
    return f".{index_path.name}.transfer-"


def choose_damaged_path(index_path: Path) -> Path:
    """An unused path to which a repair moves the damaged index."""
    paths = (index_path.with_name(f"{index_path.name}.damaged-{number}") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


def find_retained_copies(index_path: Path) -> list[Path]:
    """The undo history, a copy from before an import, and damaged indexes that a repair replaced."""
    paths = [get_history_path(index_path), _get_previous_path(index_path)]
    damaged_paths = index_path.parent.glob(f"{glob.escape(index_path.name)}.damaged-[0-9]*")
    return [path for path in paths if path.exists()] + sorted(path for path in damaged_paths if path.name[-1].isdigit())


def delete_partial_copies(index_path: Path) -> None:
    """Delete the temporary files of a killed import or repair."""
    for target_path in (index_path, _get_previous_path(index_path)):
        delete_database(get_temporary_path(target_path))


def delete_transfers(index_path: Path) -> None:
    for directory in index_path.parent.glob(f"{glob.escape(get_transfer_prefix(index_path))}*"):
        shutil.rmtree(directory, ignore_errors=True)


def erase_leftovers(index_path: Path) -> list[Path]:
    """Delete the partial copies, the transfers and the retained copies. Return the paths of the retained copies."""
    delete_partial_copies(index_path)
    delete_transfers(index_path)
    for path in (paths := find_retained_copies(index_path)):
        delete_database(path)
    return paths


def _get_previous_path(index_path: Path) -> Path:
    return index_path.with_name(f"{index_path.name}.previous")
