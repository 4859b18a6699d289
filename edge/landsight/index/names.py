"""Validation, normalization and generation of landmark names and texts."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from landsight.errors import LandmarkError
from landsight.index.records import LandmarkRecord

MAX_NAME_LENGTH = 500
MAX_TEXT_LENGTH = 100_000
_PLACEHOLDER_NAME_PATTERN = re.compile(r"Landmark ([0-9]{1,9})")


def clean_name(name: str) -> str:
    """Validate `name` and return its stored form: Unicode NFC without surrounding whitespace."""
    if not isinstance(name, str):
        raise LandmarkError(f"A landmark's name must be a str, not {type(name).__name__}. Pass its name.")
    name = unicodedata.normalize("NFC", name).strip()
    if not name:
        raise LandmarkError("A landmark's name cannot be empty. Give it a name.")
    if len(name) > MAX_NAME_LENGTH:
        raise LandmarkError(f"The name '{name[:30]}…' is over {MAX_NAME_LENGTH} characters long. Shorten it.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise LandmarkError(f"The name {name!r} has a control character or is not valid Unicode. Rename it.")
    return name


def fold_name(name: str) -> str:
    """A comparison key for `name` that ignores letter case, whitespace and the type of apostrophe."""
    return " ".join(name.casefold().replace("’", "'").split())


def map_ids_by_folded_name(landmarks: Iterable[LandmarkRecord]) -> dict[str, str | None]:
    """The value is None for a folded name that is ambiguous."""
    landmark_ids: dict[str, str | None] = {}
    for landmark in landmarks:
        folded_name = fold_name(landmark.name)
        landmark_ids[folded_name] = None if folded_name in landmark_ids else landmark.id
    return landmark_ids


def is_placeholder_name(name: str) -> bool:
    """Whether `name` was generated. Every device counts from 1, so such a name does not identify a landmark."""
    return _PLACEHOLDER_NAME_PATTERN.fullmatch(name) is not None


def generate_placeholder_name(existing_names: Iterable[str]) -> str:
    """The placeholder after the highest in `existing_names`. It is a counter because a Pi's clock can be wrong."""
    numbers = (int(match[1]) for match in map(_PLACEHOLDER_NAME_PATTERN.fullmatch, existing_names) if match)
    return f"Landmark {max(numbers, default=0) + 1}"


def get_temporary_name(landmark_id: str) -> str:
    """A name for use within one transaction. It cannot collide, because `clean_name` rejects a newline."""
    return f"\n{landmark_id}"


def join_texts(texts: Iterable[str]) -> str:
    """Join the distinct, non-empty `texts` as paragraphs."""
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def clean_text(text: str) -> str:
    """Validate `text` and return its stored form: no NUL characters, surrogates or trailing whitespace."""
    if not isinstance(text, str):
        raise LandmarkError(f'A text must be a str, not {type(text).__name__}. Pass "" to clear it.')
    if len(text) > MAX_TEXT_LENGTH:
        raise LandmarkError(f"A landmark's text can be {MAX_TEXT_LENGTH:,} characters at most. Shorten it.")
    return "\n".join(line.rstrip() for line in escape_surrogates(text).replace("\0", "").splitlines()).strip()


def escape_surrogates(text: str) -> str:
    """SQLite rejects the lone surrogates that represent undecodable bytes in a path."""
    return text.encode(errors="backslashreplace").decode()
