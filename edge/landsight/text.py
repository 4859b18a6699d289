"""Formatting of text for terminals and messages."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def escape_control_characters(text: str) -> str:
    """Escape control characters, surrogates and bidi overrides, which a terminal would interpret."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cs") or character in _BIDI_CONTROLS
        else character
        for character in text
    )


def format_count(count: int, noun: str) -> str:
    """`1 photo`, `2,000 photos`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_counts(headline: str, counts: Mapping[str, int]) -> str:
    """`headline` and the nonzero `counts` as one sentence: `Taught 3 new photos; 2 skipped.`"""
    return "; ".join([headline, *(f"{count:,} {outcome}" for outcome, count in counts.items() if count)]) + "."


def format_answer(label: str | None, confidence: float) -> str:
    """`Old Mill (98%)`, or `unknown` if `label` is None."""
    return "unknown" if label is None else f"{label} ({confidence:.0%})"
