from typing import get_args

import numpy as np
import pytest

from landsight.errors import LandsightError
from landsight.outputs.screen.layout import render_screen
from landsight.outputs.screen.output import open_panel
from landsight.settings.screen import LcdController, OledController, ScreenSettings


@pytest.mark.filterwarnings("ignore::DeprecationWarning:luma")
@pytest.mark.parametrize("controller", [*get_args(LcdController), *get_args(OledController)])
def test_each_driver_writes_to_its_default_bus_and_pins(pango, mock_hardware, red_frame, controller):
    settings = ScreenSettings(panel=controller, rotation=90)
    panel = open_panel(settings)
    bus_write = mock_hardware.SpiDev().writebytes if settings.effective_bus == "spi" else mock_hardware.SMBus().i2c_rdwr
    bus_write.reset_mock()
    panel.show(render_screen(panel.size, panel.is_monochrome, red_frame, "Tower", 0.9))
    assert bus_write.called
    assert {call.args[0] for call in mock_hardware.GPIO.setup.call_args_list} <= {24, 25}


@pytest.mark.parametrize(
    ("options", "expected_origin", "expected_inverse", "expected_bgr"),
    [
        ({}, (0, 0), False, False),
        ({"width": 128}, (1, 2), False, True),
        ({"width": 128, "height": 128, "rotation": 90}, (1, 2), False, True),
        ({"width": 160, "height": 80}, (1, 26), True, True),
        ({"height": 80, "h_offset": 0, "v_offset": 24, "inverse": False, "bgr": False}, (0, 24), False, False),
    ],
)
def test_st7735_defaults_depend_on_panel_size(mock_hardware, options, expected_origin, expected_inverse, expected_bgr):
    def get_transfers():
        return [call.args[0] for call in mock_hardware.SpiDev().writebytes.call_args_list]

    panel = open_panel(ScreenSettings(panel="st7735", **options))
    assert ([0x21] in get_transfers()) == expected_inverse  # INVON
    mock_hardware.SpiDev().writebytes.reset_mock()
    panel.show(np.full((*panel.size[::-1], 3), (0, 0, 255), np.uint8))
    _, columns, _, rows, _, pixels = get_transfers()[:6]  # CASET, RASET and RAMWR, each with its data
    assert (columns[1], rows[1]) == expected_origin
    assert pixels[:3] == ([0, 0, 255] if expected_bgr else [255, 0, 0])


def test_backlight_pin_is_high_while_the_panel_is_open(mock_hardware):
    panel = open_panel(ScreenSettings(panel="st7789", backlight_pin=13))
    panel.close()
    levels = [call.args[1] for call in mock_hardware.GPIO.output.call_args_list if call.args[0] == 13]
    assert levels == [mock_hardware.GPIO.HIGH, mock_hardware.GPIO.LOW]


def test_open_panel_rejects_size_that_controller_does_not_support(mock_hardware):
    with pytest.raises(LandsightError, match="Correct `width` and `height`"):
        open_panel(ScreenSettings(panel="ssd1306", width=100))
