"""Latency from a state change to a subscriber, and a fleet's recovery after a broker restart.

Needs mosquitto and the `dev` extra. Run: python benchmarks/mqtt.py
"""

from __future__ import annotations

import itertools
import logging
import random
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from landsight import Index
from landsight.device.loop import LoopConfig
from landsight.outputs.mqtt.output import MqttOutput
from landsight.settings.mqtt import MqttSettings
from support.device import FakeCamera, create_loop, run_loop
from support.indexes import CASTLE, MILL, build_scene_index
from support.mosquitto import Mosquitto, Subscriber
from support.states import create_state
from support.waiting import wait_until

MESSAGE_COUNT = 150
MESSAGE_INTERVAL_SECONDS = 0.05
DEVICE_COUNT = 50
FLEET_CHANGES_PER_SECOND = 200
OUTAGE_SECONDS = 3


def print_latencies(title: str, latencies_seconds: list[float]) -> None:
    median, percentile_99, maximum = 1000 * np.percentile(latencies_seconds, [50, 99, 100])
    print(f"{title:<34} median {median:5.2f} ms, 99th percentile {percentile_99:5.2f} ms, maximum {maximum:5.2f} ms")


def measure_output_latency(broker: Mosquitto, index: Index) -> None:
    """Uses the real loop, which keeps recognising frames while a message is in transit."""
    camera = FakeCamera(seed=1, frame_interval_seconds=MESSAGE_INTERVAL_SECONDS)
    subscribers = {subtopic: broker.subscribe(f"landsight/pi/{subtopic}") for subtopic in ("state", "label")}
    output = MqttOutput(MqttSettings(url=broker.url))
    with run_loop(index, camera.source, [output], config=LoopConfig(), name="pi", steady=False) as loop:
        for name in itertools.islice(itertools.cycle([MILL, CASTLE]), MESSAGE_COUNT):
            camera.show_scene(name)
            wait_until(lambda name=name: subscribers["label"].get_texts("label")[-1:] == [name])
    for subtopic, subscriber in subscribers.items():
        pairs = zip(loop.states, subscriber.arrival_times, strict=False)
        latencies_seconds = [arrival_time - state.time.timestamp() for state, arrival_time in pairs]
        print_latencies(f"State to subscriber of `{subtopic}`", latencies_seconds[1:])  # The first includes connecting.


def measure_baseline_latency(broker: Mosquitto) -> None:
    sender, receiver = broker.subscribe("unused"), broker.subscribe("baseline")
    send_times = []
    for _ in range(MESSAGE_COUNT):
        time.sleep(MESSAGE_INTERVAL_SECONDS)
        send_times.append(time.time())
        sender.publish("baseline", "x" * 120)
    receiver.synchronize()
    pairs = zip(send_times, receiver.arrival_times, strict=True)
    print_latencies("Baseline: paho-mqtt alone", [arrival_time - send_time for send_time, arrival_time in pairs])


def measure_fleet_recovery(broker: Mosquitto, index: Index) -> bool:
    """Labels change before, during and after an outage in which the broker loses its retained messages.

    Returns whether the retained messages of all devices are current at the end.
    """
    outputs = {f"device-{number}": MqttOutput(MqttSettings(url=broker.url)) for number in range(DEVICE_COUNT)}
    expected_payloads: dict[str, str] = {}
    rng = random.Random(0)

    def send_random_label(device_name: str) -> None:
        label = f"landmark {rng.randrange(10**6)}"
        expected_payloads[f"landsight/{device_name}/label"] = label
        expected_payloads[f"landsight/{device_name}/availability"] = "online"
        outputs[device_name].handle_state(create_state(label))

    def change_labels(duration_seconds: float) -> None:
        for _ in range(int(FLEET_CHANGES_PER_SECOND * duration_seconds)):
            send_random_label(rng.choice(list(outputs)))
            time.sleep(1 / FLEET_CHANGES_PER_SECOND)

    def count_current_devices(subscriber: Subscriber) -> int:
        payloads = {message.topic: message.payload.decode() for message in list(subscriber.messages)}
        stale_topics = [topic for topic, payload in expected_payloads.items() if payloads.get(topic) != payload]
        return DEVICE_COUNT - len({topic.split("/")[1] for topic in stale_topics})

    with ExitStack() as stack:
        for device_name, output in outputs.items():
            output.start(create_loop(index, FakeCamera().source, name=device_name))
            stack.callback(output.close)
            send_random_label(device_name)
        change_labels(1)
        broker.stop()
        change_labels(OUTAGE_SECONDS)
        subscriber = broker.start().subscribe()
        restart_time = time.monotonic()
        change_labels(0.5)
        wait_until(lambda: count_current_devices(subscriber) == DEVICE_COUNT)
        recovery_seconds = time.monotonic() - restart_time
        current_device_count = count_current_devices(broker.subscribe())
    print(
        f"After a {OUTAGE_SECONDS} s outage, {current_device_count} of {DEVICE_COUNT} devices are current, "
        f"{recovery_seconds:.1f} s after the broker restarted"
    )
    return current_device_count == DEVICE_COUNT


def main() -> None:
    logging.disable()  # The loop would log the output's status changes.
    with tempfile.TemporaryDirectory() as directory:
        index = build_scene_index(Path(directory, "index.landsight"))
        broker = Mosquitto(Path(directory)).start()
        try:
            measure_output_latency(broker, index)
            measure_baseline_latency(broker)
            raise SystemExit(not measure_fleet_recovery(broker, index))
        finally:
            broker.stop()


if __name__ == "__main__":
    main()
