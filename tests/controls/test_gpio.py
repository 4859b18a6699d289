import pytest

from landsight import Index, LandsightError
from landsight.controls.gpio import GpioControl
from landsight.device.gpio_chip import find_header_chip
from landsight.settings.root import Settings
from support.device import FakeCamera, replay_frames, run_loop
from support.fake_lgpio import install_chips, install_lgpio
from support.indexes import BRIDGE, CASTLE, MILL
from support.waiting import wait_until

pytest.importorskip("gpiozero")
pytestmark = pytest.mark.usefixtures("short_retry_intervals")

BUTTON_PIN, LED_PIN = 17, 27


@pytest.fixture
def lgpio(monkeypatch, tmp_path):
    return install_lgpio(monkeypatch, tmp_path / "gpio")


def run_loop_with_gpio(index, camera, hold_seconds=30):
    settings_values = {"button": BUTTON_PIN, "led": LED_PIN, "hold_seconds": hold_seconds}
    return run_loop(index, camera.source, [GpioControl(Settings(**settings_values))], **settings_values)


def press_button(lgpio):
    lgpio.drive_pin(BUTTON_PIN, 0)
    lgpio.drive_pin(BUTTON_PIN, 1)


def count_led_flashes(lgpio):
    return sum(lgpio.written_levels[LED_PIN])


def test_press_recognizes_the_landmark_and_turns_the_led_on(index, lgpio):
    with run_loop_with_gpio(index, FakeCamera(CASTLE)) as device:
        assert (lgpio.open_chips, lgpio.debounce_microseconds[BUTTON_PIN]) == ([15], 30_000)
        press_button(lgpio)
        wait_until(lambda: device.labels == [CASTLE] and lgpio.levels[LED_PIN])
    assert len(index.landmarks()) == 3
    assert lgpio.open_chips == []


def test_press_on_an_unknown_scene_blinks_the_led_twice(index, lgpio):
    with run_loop_with_gpio(index, FakeCamera(None)) as device:
        press_button(lgpio)
        wait_until(lambda: device.labels == [None] and count_led_flashes(lgpio) == 2 and not lgpio.levels[LED_PIN])


def test_presses_are_ignored_while_one_is_pending(index, lgpio):
    camera = FakeCamera(CASTLE)
    with run_loop_with_gpio(index, camera) as device:
        camera.hang()
        wait_until(lambda: camera.is_hanging)
        for _ in range(5):
            press_button(lgpio)
        wait_until(lambda: camera.show_scene(CASTLE) or device.labels)
    assert device.labels == [CASTLE, None]


def test_long_press_enrolls_a_landmark_in_the_index_file(index, lgpio):
    camera = FakeCamera(BRIDGE)
    with run_loop_with_gpio(index, camera, hold_seconds=0.3) as device:
        lgpio.drive_pin(BUTTON_PIN, 0)
        wait_until(lambda: device.labels == [None, "Landmark 1"] and lgpio.levels[LED_PIN])
        lgpio.drive_pin(BUTTON_PIN, 1)
    assert Index(index.path).recognize(camera.current_image).label == "Landmark 1"


def test_press_without_a_camera_logs_the_error_and_blinks_the_led(index, lgpio, caplog):
    camera = FakeCamera()
    camera.unplug()
    with run_loop_with_gpio(index, camera) as device:
        wait_until(lambda: device.get_health().components["gpio"].ok)
        press_button(lgpio)
        wait_until(lambda: "button: The camera is unplugged." in caplog.messages and count_led_flashes(lgpio))


def test_busy_pin_fails_the_start_and_releases_the_chip(index, lgpio):
    lgpio.busy_pins.add(BUTTON_PIN)
    with pytest.raises(LandsightError, match=r"Cannot use the GPIO pins \(GPIO busy\)"):
        replay_frames(index, [], [GpioControl(Settings(button=BUTTON_PIN, led=LED_PIN))])
    assert lgpio.open_chips == []


def test_service_recognizes_continuously_until_the_button_is_set_up(index, lgpio, systemd):
    lgpio.busy_pins.add(BUTTON_PIN)
    camera = FakeCamera(CASTLE)
    with run_loop_with_gpio(index, camera) as device:
        wait_until(lambda: device.labels == [CASTLE])
        assert "GPIO busy" in device.get_health().components["gpio"].detail
        lgpio.busy_pins.clear()
        wait_until(lambda: device.labels == [CASTLE, None])
        camera.show_scene(MILL)
        frame_count = device.get_health().frame_count
        wait_until(lambda: device.get_health().frame_count > frame_count + 10)
        assert device.get_state().label is None
        press_button(lgpio)
        wait_until(lambda: device.get_state().label == MILL)


@pytest.mark.parametrize(
    ("compatible_by_chip", "expected_chip"),
    [
        ({0: "brcm,brcmstb-gpio", 4: "raspberrypi,rp1-gpio"}, 4),
        ({0: "raspberrypi,firmware-gpio", 1: "brcm,bcm2711-gpio\0brcm,bcm2835-gpio"}, 1),
        ({0: "brcm,bcm2835-gpio", 1: "brcm,bcm2835-virtgpio"}, 0),
    ],
)
def test_find_header_chip_matches_the_controller(monkeypatch, tmp_path, compatible_by_chip, expected_chip):
    install_chips(monkeypatch, tmp_path, compatible_by_chip)
    assert find_header_chip() == expected_chip


def test_start_fails_on_a_board_without_a_pi_header(index, lgpio, monkeypatch, tmp_path):
    install_chips(monkeypatch, tmp_path / "other", {0: "rockchip,gpio-bank"})
    with pytest.raises(LandsightError, match="Raspberry Pi header"):
        replay_frames(index, [], [GpioControl(Settings(led=LED_PIN))])
