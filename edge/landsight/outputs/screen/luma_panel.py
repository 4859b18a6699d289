"""SPI and I2C panels, through luma's drivers."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, get_args

import PIL.Image

from landsight.device.gpio_chip import find_header_chip
from landsight.errors import LandsightError, import_extra
from landsight.frames.image import Image
from landsight.outputs.screen.panel import PanelError
from landsight.settings.screen import LcdController, ScreenSettings

_NOP_COMMAND = 0xE3


class LumaPanel:
    def __init__(self, settings: ScreenSettings) -> None:
        self._settings = settings
        self._luma_errors = import_extra("luma.core.error", "device")
        with self._translate_errors(), ExitStack() as cleanup_on_failure:
            bus = _open_bus(settings)
            cleanup_on_failure.callback(bus.cleanup)
            if settings.effective_bus == "i2c":
                # luma keeps a reference to each driver until exit, so detect an absent panel before creating one.
                bus.command(_NOP_COMMAND)
            self._driver = _open_driver(settings, bus)
            cleanup_on_failure.pop_all()
        self.size: tuple[int, int] = self._driver.size
        self.is_monochrome: bool = self._driver.mode == "1"

    def show(self, image: Image) -> None:
        pil_image = PIL.Image.fromarray(image if self._settings.bgr else image[..., ::-1])
        with self._translate_errors():
            self._driver.display(pil_image.convert(self._driver.mode, dither=PIL.Image.Dither.NONE))

    def close(self) -> None:
        with suppress(PanelError), self._translate_errors():
            self._driver.cleanup()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        controller, bus_name = self._settings.panel, self._settings.effective_bus
        try:
            yield
        except self._luma_errors.DeviceDisplayModeError as error:
            raise LandsightError(f"{controller}: {error}. Correct `width` and `height` under [screen].") from error
        except ImportError as error:
            raise LandsightError(
                f"SPI panels need {error.name}. Run: sudo apt install python3-spidev python3-rpi-lgpio"
            ) from error
        except Exception as error:  # The exceptions of luma, spidev and lgpio have no other common base class.
            raise PanelError(
                f"The {controller} panel does not respond: {error}. Check its wiring, that this user is in the groups "
                f"{bus_name} and gpio, and that the bus is enabled: sudo raspi-config nonint do_{bus_name} 0"
            ) from error


def _open_bus(settings: ScreenSettings) -> Any:
    from luma.core.interface import serial

    if settings.effective_bus == "spi" or settings.backlight_pin is not None:
        # luma drives pins through rpi-lgpio, which before version 0.6 opens only chip 0 or 4 unless this is set.
        os.environ["RPI_LGPIO_CHIP"] = str(find_header_chip())
    if settings.effective_bus == "i2c":
        return serial.i2c(port=1 if settings.port is None else settings.port, address=settings.address)
    return serial.spi(
        port=settings.port or 0,
        device=settings.chip_select,
        bus_speed_hz=settings.spi_mhz * 1_000_000,
        spi_mode=settings.spi_mode,
        gpio_DC=settings.dc_pin,
        gpio_RST=settings.reset_pin,
        reset_hold_time=0.1,
        reset_release_time=0.15,
    )


def _open_driver(settings: ScreenSettings, bus: Any) -> Any:
    from luma.lcd import device as lcd_drivers
    from luma.oled import device as oled_drivers

    options = settings.model_dump(include={"width", "height"}, exclude_none=True) | {"rotate": settings.rotation // 90}
    if settings.panel not in get_args(LcdController):
        return getattr(oled_drivers, str(settings.panel))(bus, **options)
    if settings.panel == "st7735":
        options |= settings.model_dump(include={"h_offset", "v_offset", "inverse"})
    if settings.backlight_pin is None:
        options["backlight"] = lambda is_on: None  # Otherwise luma drives GPIO 18, whatever is connected to it.
    else:
        options |= {"gpio_LIGHT": settings.backlight_pin, "active_low": False}
    return getattr(lcd_drivers, str(settings.panel))(bus, **options)
