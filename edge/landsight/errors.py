"""The errors that a user can cause or fix. A message is one line: the cause, then the next step."""

from __future__ import annotations

import importlib.util
import shlex
import sys
from types import ModuleType


class LandsightError(Exception):
    """The root of all Landsight errors."""


class PictureError(LandsightError):
    """An image cannot be read or used."""


class SourceError(LandsightError):
    """A camera or video cannot be opened, or has stopped."""


class ModelError(LandsightError):
    """A model cannot be fetched or loaded."""


class IndexFileError(LandsightError):
    """An index is missing, foreign, damaged, too new or cannot be written."""


class LandmarkError(LandsightError):
    """A landmark does not exist, or its name cannot be used."""


def import_extra(module_name: str, extra: str) -> ModuleType:
    """Import a module that needs one of the package's extras, or raise an error with the install command."""
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        # The command names the interpreter, because `pip` on PATH may be another's, and uv's environments have none.
        python, install = shlex.quote(sys.executable), f"pip install '.[{extra}]'"
        command = f"{python} -m {install}" if importlib.util.find_spec("pip") else f"uv {install} --python {python}"
        raise LandsightError(
            f"This needs {error.name}, which is not installed. In a copy of the Landsight repository, run: {command}"
        ) from error
