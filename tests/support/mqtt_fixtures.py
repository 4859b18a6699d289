"""Fixtures that provide an MQTT broker."""

import pytest

from support.mosquitto import Mosquitto


@pytest.fixture
def broker(tmp_path):
    """Not started yet."""
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()
