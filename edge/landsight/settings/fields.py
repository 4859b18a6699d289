"""Field types that several sections of the settings share."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, Strict, StrictFloat

Fraction = Annotated[StrictFloat, Field(ge=0, le=1)]
Rotation = Literal[0, 90, 180, 270]
"""Degrees clockwise."""
Pin = Annotated[int, Field(ge=0, le=27)]
"""A BCM GPIO number."""
StrictPin = Annotated[Pin, Strict()]
"""Without coercion, so that `button = true` is an error and not GPIO 1."""
