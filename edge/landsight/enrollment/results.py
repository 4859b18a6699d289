"""The result of an enrollment."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str
    is_failure: bool = True
    """False if no landmark lacks a photo or a text as a result."""


@dataclass
class Taught:
    """`added`, `known` and `removed` are photo counts."""

    added: int = 0
    known: int = 0
    """Photos that were already in the index."""
    removed: int = 0
    landmarks: list[str] = field(default_factory=list)
    """The names of the landmarks that gained photos."""
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """One sentence per side effect, such as a rename or a replaced text."""
    id: str | None = None
    """The landmark's id, if a single landmark was enrolled."""
    change_id: str | None = None
    """The id in the undo history, if something was deleted or overwritten."""

    def to_json(self) -> dict[str, Any]:
        return {
            "added": self.added,
            "known": self.known,
            "removed": self.removed,
            "landmarks": self.landmarks,
            "skipped": [
                {"source": skipped.source, "reason": skipped.reason, "is_failure": skipped.is_failure}
                for skipped in self.skipped
            ],
            "notes": self.notes,
            "id": self.id,
            "change_id": self.change_id,
        }
