"""Landsight: teach it a few photos of each landmark, and it names what a camera sees.

>>> index = landsight.Index("city.landsight", create=True)
>>> index.teach_folder("photos")
>>> index.recognize("street.jpg").label
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from landsight.errors import IndexFileError, LandmarkError, LandsightError, ModelError, PictureError

if TYPE_CHECKING:
    from landsight.api.index import Index
    from landsight.enrollment.results import Taught
    from landsight.index.history import Change
    from landsight.index.records import Landmark
    from landsight.recognition.results import Answer, Candidate, Match
    from landsight.retrieval.collection import Collection

__all__ = [
    "Answer",
    "Candidate",
    "Change",
    "Collection",
    "Index",
    "IndexFileError",
    "Landmark",
    "LandmarkError",
    "LandsightError",
    "Match",
    "ModelError",
    "PictureError",
    "Taught",
]

# Imported on first use, so that `landsight --help` does not wait for NumPy and OpenCV.
_MODULES_BY_NAME = {
    "Answer": "recognition.results",
    "Candidate": "recognition.results",
    "Change": "index.history",
    "Collection": "retrieval.collection",
    "Index": "api.index",
    "Landmark": "index.records",
    "Match": "recognition.results",
    "Taught": "enrollment.results",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module 'landsight' has no attribute {name!r}")
    return getattr(importlib.import_module(f"landsight.{_MODULES_BY_NAME[name]}"), name)
