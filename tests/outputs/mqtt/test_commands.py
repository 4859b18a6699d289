import sqlite3
from contextlib import closing

from landsight.frames.pictures import read_image
from support.indexes import BRIDGE, CASTLE, LIGHTHOUSE, MILL
from support.waiting import wait_until


def send_command(subscriber, command, payload):
    """Return the command's result message."""
    result_count = len(subscriber.get_json("result"))
    subscriber.publish(f"landsight/pi/command/{command}", payload)
    return wait_until(lambda: subscriber.get_json("result")[result_count:])[0]


def test_commands_and_images_are_disabled_by_default(broker, start_device, camera, index):
    broker.start()
    subscriber = start_device()
    subscriber.publish("landsight/pi/command/forget", CASTLE)
    camera.show_scene(MILL)
    wait_until(lambda: subscriber.get_json("seen"))
    camera.show_scene(None)
    wait_until(lambda: subscriber.get_texts("label")[-1] == "no match")
    assert len(index.landmarks()) == 3
    assert not subscriber.get_payloads("result")
    assert not subscriber.get_payloads("picture")
    assert subscriber.get_json("config")[0]["components"]["shutter"] == {"platform": "button"}


def test_enabled_commands_are_executed_unless_retained(broker, start_device, camera, index):
    broker.start().subscribe().publish("landsight/pi/command/forget", CASTLE, retain=True)
    subscriber = start_device(point_and_shoot=True, commands=True, pictures=True)
    camera.show_scene(MILL)
    wait_until(lambda: send_command(subscriber, "shutter", "PRESS")["label"] == MILL)
    jpeg = wait_until(lambda: subscriber.get_payloads("picture"))[0]
    assert index.recognize(read_image(jpeg)).label == MILL
    camera.show_scene(BRIDGE)
    assert send_command(subscriber, "teach", "a/b#\n")["landmarks"] == ["a/b#"]
    assert send_command(subscriber, "forget", LIGHTHOUSE) == {"command": "forget", "ok": True, "forgotten": LIGHTHOUSE}
    invalid_payloads = [("", "empty"), (b"\xff", "UTF-8"), ("x" * 100_000, "long"), ("Nowhere", "no landmark")]
    for payload, expected_error in invalid_payloads:
        assert expected_error in send_command(subscriber, "forget", payload)["error"]
    assert {landmark.name for landmark in index.landmarks()} == {"a/b#", CASTLE, MILL}


def test_command_that_is_not_listed_is_ignored(broker, start_device, index):
    broker.start()
    subscriber = start_device(commands=["shutter"])
    subscriber.publish("landsight/pi/command/forget", CASTLE)
    subscriber.publish("landsight/pi/command/shutter", "")
    assert wait_until(lambda: subscriber.get_json("result"))[0]["command"] == "shutter"
    assert len(index.landmarks()) == 3


def test_health_is_published_while_a_command_waits_for_the_index(broker, start_device, camera, index):
    broker.start()
    subscriber = start_device(commands=["forget"])
    with closing(sqlite3.connect(index.path, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        subscriber.publish("landsight/pi/command/forget", CASTLE)
        camera.unplug()
        wait_until(lambda: not all(health["parts"]["camera"]["ok"] for health in subscriber.get_json("health")))
        assert not subscriber.get_json("result")
    assert wait_until(lambda: subscriber.get_json("result"))[0]["ok"]
