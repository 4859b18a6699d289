"""The broker's URL and files, and the default device name."""

import pytest
from pydantic import ValidationError

from landsight.errors import LandsightError
from landsight.outputs.mqtt.output import MqttOutput
from landsight.settings.device_name import get_default_device_name
from landsight.settings.mqtt import MqttSettings


@pytest.mark.parametrize(
    "url",
    [
        *("broker", "http://broker", "mqtt://", "mqtt://broker:port", "mqtt://a..b", "mqtt://broker/topic"),
        *("mqtt://me:secret@broker", "me:secret@broker", "mqtt://me:secret/#@broker"),
    ],
)
def test_settings_reject_invalid_url_without_echoing_it(url):
    with pytest.raises(ValidationError, match="address") as exception_info:
        MqttSettings(url=url)
    assert "secret" not in str(exception_info.value)


@pytest.mark.parametrize("setting_name", ["password_file", "ca_file"])
def test_output_names_the_setting_whose_file_is_missing(tmp_path, setting_name):
    with pytest.raises(LandsightError, match=setting_name):
        MqttOutput(MqttSettings(url="mqtts://127.0.0.1", **{setting_name: tmp_path / "missing"}))


@pytest.mark.parametrize("relative_path", ["firmware/devicetree/base/serial-number", "class/net/eth0/address"])
def test_default_device_name_is_determined_by_hardware_id(tmp_path, relative_path):
    (tmp_path / "class/net/eth0/device").mkdir(parents=True)
    (tmp_path / relative_path).parent.mkdir(parents=True, exist_ok=True)
    names = []
    for hardware_id in ("one", "other", "one"):
        (tmp_path / relative_path).write_text(hardware_id)
        names.append(get_default_device_name(tmp_path))
    assert names[0] == names[2] != names[1]
