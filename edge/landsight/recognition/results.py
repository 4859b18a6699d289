"""The public results of recognition and search."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Candidate:
    label: str
    score: float
    """The estimated probability that the image shows this landmark."""
    id: str
    """The landmark's stable id."""
    photo_id: int
    """The landmark's photo that matches the image best."""


@dataclass(frozen=True)
class Answer:
    label: str | None
    """The landmark's name, or None for unknown."""
    confidence: float
    """The best candidate's score, whether or not the candidate was accepted."""
    candidates: tuple[Candidate, ...] = ()
    """Best first. Empty for a blank image or an empty index."""

    @property
    def id(self) -> str | None:
        return None if self.label is None else self.candidates[0].id

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "confidence": round(self.confidence, 4),
            "candidates": [
                {"label": candidate.label, "score": round(candidate.score, 4)} for candidate in self.candidates
            ],
        }


EMPTY_ANSWER = Answer(None, 0.0)


@dataclass(frozen=True)
class Match:
    path: str
    """The path of a collected image, or the file name of an enrolled photo."""
    score: float
    """Higher is more similar. Scores from different indexes are not comparable."""
    label: str | None = None
    photo_id: int | None = None
    """For `Index.photo`. None in a codes-only index."""

    def to_json(self) -> dict[str, Any]:
        return {"path": self.path, "score": self.score, "label": self.label, "photo_id": self.photo_id}
