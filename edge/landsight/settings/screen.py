"""The [screen] section of the settings file."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from landsight.settings.fields import Pin, Rotation

LcdController = Literal["st7789", "st7735", "ili9341", "ili9486", "ili9488"]
OledController = Literal["ssd1306", "ssd1309", "sh1106", "sh1107", "ssd1327", "ssd1331", "ssd1351"]

# Smaller panels show only a part of the controller's memory. The values are those of luma.examples.
_ST7735_DEFAULTS_BY_SIZE = [
    ((128, 128), {"h_offset": 1, "v_offset": 2, "bgr": True}),
    ((160, 80), {"h_offset": 1, "v_offset": 26, "bgr": True, "inverse": True}),
]


class ScreenSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    panel: Literal["framebuffer", LcdController, OledController] | None = None
    """The panel's controller chip. None disables the screen."""
    bus: Literal["spi", "i2c"] | None = None
    """By default SPI for colour panels and I2C for the others."""
    width: int | None = Field(None, ge=32, le=1024)
    height: int | None = Field(None, ge=32, le=1024)
    """The size before rotation. By default the controller's usual resolution."""
    rotation: Rotation = 0
    viewfinder: bool = True
    fps: float = Field(5, gt=0, le=30)
    """The refresh rate of the viewfinder. A new label is drawn at once."""
    bgr: bool = False
    """For a panel that swaps red and blue."""
    h_offset: int = Field(0, ge=0, le=162)
    v_offset: int = Field(0, ge=0, le=162)
    """The position of an ST7735 panel in its controller's memory, in pixels before rotation."""
    inverse: bool = False
    """For an ST7735 panel that shows a negative image."""
    framebuffer: Path = Path("/dev/fb0")
    port: int | None = Field(None, ge=0)
    """The bus number: by default 0 for SPI and 1 for I2C."""
    address: int = Field(0x3C, ge=0x03, le=0x77)
    chip_select: int = Field(0, ge=0, le=2)
    spi_mhz: Literal[1, 2, 4, 8, 16, 20, 24, 32, 40, 48] = 16
    spi_mode: Literal[0, 1, 2, 3] = 0
    dc_pin: Pin = 24
    reset_pin: Pin = 25
    backlight_pin: Pin | None = None

    @model_validator(mode="before")
    @classmethod
    def _apply_st7735_defaults(cls, values: object) -> object:
        if isinstance(values, dict) and values.get("panel") == "st7735":
            for size, defaults in _ST7735_DEFAULTS_BY_SIZE:
                if size == (values.get("width") or 160, values.get("height") or 128):
                    return defaults | values
        return values

    @model_validator(mode="after")
    def _validate_st7735_options(self) -> Self:
        if self.panel not in (None, "st7735") and (self.h_offset or self.v_offset or self.inverse):
            raise ValueError("h_offset, v_offset and inverse apply only to the panel st7735. Remove them")
        return self

    @property
    def is_enabled(self) -> bool:
        return self.panel is not None

    @property
    def effective_bus(self) -> str:
        return self.bus or ("spi" if self.panel in (*get_args(LcdController), "ssd1331", "ssd1351") else "i2c")
