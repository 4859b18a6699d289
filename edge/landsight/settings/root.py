"""The top level of the settings. Field names are the keys of the settings file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictFloat, field_validator, model_validator

from landsight.features.networks.precision import Precision
from landsight.settings.device_name import DEVICE_NAME_PATTERN, get_default_device_name
from landsight.settings.fields import Fraction, Rotation, StrictPin
from landsight.settings.mqtt import MqttSettings
from landsight.settings.screen import ScreenSettings
from landsight.settings.web import WebSettings

_MIN_REGION_FRACTION = 0.05


class Settings(BaseModel):
    # A camera's URL may contain a password, so neither errors nor the repr show it.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    version: Literal[1] = 1
    """The version of the file format."""
    name: str = Field(default_factory=get_default_device_name, pattern=DEVICE_NAME_PATTERN)
    index: Path | None = None
    min_confidence: Fraction | None = None
    """None selects the profile's default threshold."""
    precision: Precision = "int8"
    steady: bool = True
    """If false, change detection and debouncing are off: every frame is recognised and may change the label."""

    source: str | None = Field(default=None, repr=False, coerce_numbers_to_str=True, min_length=1)
    """None selects the first camera that is found."""
    fps: StrictFloat = Field(default=10, ge=1, le=120)
    """The maximum frame rate of a live camera."""
    rotation: Rotation = 0
    """The clockwise rotation that makes the image upright."""
    region: tuple[Fraction, Fraction, Fraction, Fraction] = (0, 0, 1, 1)
    """The region of interest: left, top, right and bottom, as fractions of the rotated image."""
    focus: Literal["auto", "infinity"] | Annotated[StrictFloat, Field(ge=0.03)] = "auto"
    """A number is a distance in metres. For Pi cameras with a focus motor."""

    button: StrictPin | None = None
    hold_seconds: StrictFloat = Field(default=1.5, ge=0.3, le=30)
    """A press of this duration enrolls a new landmark."""
    led: StrictPin | None = None
    point_and_shoot: bool | None = None
    """Recognise only when the shutter is triggered. None means true if `button` is set."""

    screen: ScreenSettings = Field(default_factory=ScreenSettings.model_construct)
    mqtt: MqttSettings = Field(default_factory=MqttSettings.model_construct)
    web: WebSettings = Field(default_factory=WebSettings.model_construct)

    @property
    def is_point_and_shoot(self) -> bool:
        return self.button is not None if self.point_and_shoot is None else self.point_and_shoot

    @field_validator("region")
    @classmethod
    def _validate_region_size(cls, region: tuple[float, ...]) -> tuple[float, ...]:
        left, top, right, bottom = region
        if round(min(right - left, bottom - top), 6) < _MIN_REGION_FRACTION:
            raise ValueError(f"write [left, top, right, bottom], at least {_MIN_REGION_FRACTION} wide and high")
        return region

    @model_validator(mode="after")
    def _validate_distinct_pins(self) -> Self:
        if self.button is not None and self.button == self.led:
            raise ValueError("button and led name the same pin. Give each its own")
        return self
