"""The keys of the settings file. `list` validates the whole file and opens no camera, panel or broker."""

import pytest

from support.commands import run_command, run_json_command

SETTINGS = """
version = 1
name = "hall-1"
index = "index.landsight"
min_confidence = 0.8
precision = "float"
steady = false
source = "simulated"
fps = 15
rotation = 90
region = [0.25, 0.2, 0.75, 0.9]
focus = "infinity"
button = 17
hold_seconds = 2.5
led = 27
point_and_shoot = false

[screen]
panel = "st7735"
bus = "spi"
width = 160
height = 128
rotation = 180
viewfinder = false
fps = 10
bgr = true
h_offset = 1
v_offset = 2
inverse = true
framebuffer = "framebuffer"
port = 0
address = 0x3D
chip_select = 1
spi_mhz = 32
spi_mode = 3
dc_pin = 23
reset_pin = 22
backlight_pin = 18

[mqtt]
url = "mqtts://127.0.0.1:8883"
username = "landsight"
password_file = "mqtt-password"
ca_file = "authority.pem"
prefix = "museum/landsight"
home_assistant = false
discovery_prefix = "assistant"
commands = ["shutter", "teach", "forget"]
pictures = true

[web]
port = 8080
host = "127.0.0.1"
names = ["kiosk.example"]
token_file = "token"
title = "Museum"
invitation = "Show an exhibit"
max_photo_mb = 10
max_index_mb = 100
requests_per_second = 50
"""
LCD_PANELS = ["st7789", "st7735", "ili9341", "ili9486", "ili9488"]
OLED_PANELS = ["ssd1306", "ssd1309", "sh1106", "sh1107", "ssd1327", "ssd1331", "ssd1351"]


@pytest.fixture
def settings_path(index_path):
    return index_path.with_name("landsight.toml")


def test_settings_file_with_every_key_loads(settings_path):
    settings_path.write_text(SETTINGS)
    assert len(run_json_command("list", "--settings", settings_path)) == 3


@pytest.mark.parametrize("key", ["min_confidence", "backlight_pin", "discovery_prefix", "token_file"])
def test_settings_file_with_a_misspelled_key_is_rejected(key, settings_path):
    settings_path.write_text(SETTINGS.replace(key, key[:-1]))
    run_command("list", "--settings", settings_path, expected_status=1)


def test_settings_file_accepts_every_documented_choice(settings_path):
    lines = ['precision = "int8"', 'focus = "auto"', "focus = 0.5", "mqtt.commands = true", 'screen.bus = "i2c"']
    lines += [f'screen.panel = "{panel}"' for panel in ("framebuffer", *LCD_PANELS, *OLED_PANELS)]
    for line in lines:
        settings_path.write_text(f'index = "index.landsight"\n{line}')
        run_command("list", "--settings", settings_path)
