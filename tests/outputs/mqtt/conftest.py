from contextlib import ExitStack

import pytest

from landsight.outputs.mqtt.output import MqttOutput
from landsight.settings.mqtt import MqttSettings
from support.device import create_loop, run_loop
from support.states import create_state
from support.waiting import wait_until


@pytest.fixture
def start_output(broker, camera, index):
    """A function that starts an output and sends it `first_label`. No loop runs, so the test sends further states."""
    with ExitStack() as stack:

        def start_output(first_label="first", name="pi", **mqtt_settings):
            output = MqttOutput(MqttSettings(**{"url": broker.url} | mqtt_settings))
            output.start(create_loop(index, camera.source, name=name))
            stack.callback(output.close)
            output.handle_state(create_state(first_label))
            return output

        yield start_output


@pytest.fixture
def start_device(broker, camera, index):
    """A function that runs the real loop with an output, and returns a subscriber once the device is online."""
    with ExitStack() as stack:

        def start_device(point_and_shoot=False, **mqtt_settings):
            output = MqttOutput(MqttSettings(url=broker.url, **mqtt_settings))
            subscriber = broker.subscribe()
            stack.enter_context(run_loop(index, camera.source, [output], name="pi", point_and_shoot=point_and_shoot))
            wait_until(lambda: subscriber.get_texts("availability"))
            return subscriber

        yield start_device
