"""The state, health and availability messages."""

from datetime import datetime

import cv2

from landsight.sources.scenes.rendering import render_image
from support.commands import run_json_command, start_command
from support.indexes import CASTLE, LIGHTHOUSE, MILL
from support.states import STATE_TIME, create_state
from support.waiting import wait_until


def test_output_publishes_each_state_once_and_retains_the_last(broker, start_output):
    subscriber = broker.start().subscribe()
    output = start_output("a/b#")
    output.handle_state(create_state("no match"))
    output.handle_state(create_state(None))
    output.close()
    subscriber.synchronize()
    assert subscriber.get_texts("label") == ["a/b#", '"no match"', "no match"]
    assert subscriber.get_texts("availability") == ["online", "offline"]
    assert [event["label"] for event in subscriber.get_json("seen")] == ["a/b#", "no match"]
    first_state, _, last_state = subscriber.get_json("state")
    assert datetime.fromisoformat(first_state.pop("time")) == STATE_TIME
    assert first_state == {"id": "an-id", "label": "a/b#", "confidence": 0.97}
    assert (last_state["id"], last_state["label"], last_state["confidence"]) == (None, None, None)
    retained_topics = {message.topic for message in broker.subscribe("landsight/#").messages}
    expected_topics = {"landsight/pi/state", "landsight/pi/label", "landsight/pi/availability"}
    assert retained_topics - {"landsight/pi/health"} == expected_topics


def test_health_message_reflects_camera_failure_and_index_change(broker, start_device, camera, index):
    broker.start()
    subscriber = start_device()
    initial_index = wait_until(lambda: [health for health in subscriber.get_json("health") if health["ok"]])[0]["index"]
    camera.unplug()
    index.forget(MILL)
    wait_until(lambda: not (health := subscriber.get_json("health")[-1])["ok"] and health["index"]["landmarks"] == 2)
    health = subscriber.get_json("health")[-1]
    assert "unplugged" in health["parts"]["camera"]["detail"]
    assert health["index"]["revision"] > initial_index["revision"]
    assert health["index"]["digest"] != initial_index["digest"]


def test_run_publishes_every_state_of_a_recording_before_exiting(broker, index, tmp_path):
    (frames_directory := tmp_path / "frames").mkdir()
    for frame_number in range(60):
        image = render_image([LIGHTHOUSE, CASTLE, MILL][frame_number // 20], 1)
        cv2.imwrite(str(frames_directory / f"{frame_number}.jpg"), image)
    subscriber = broker.start().subscribe()
    printed_states = run_json_command("run", "--index", index.path, "--source", frames_directory, "--mqtt", broker.url)
    subscriber.synchronize()
    labels = [state["label"] for state in printed_states]
    # If the first answer takes longer than the output's timeout, it publishes a state without a label first.
    assert [state["label"] for state in subscriber.get_json("state")] in (labels, [None, *labels])
    assert labels[-1] == MILL
    assert subscriber.get_texts("availability") == ["online", "offline"]


def test_will_sets_availability_offline_when_process_is_killed(broker, index):
    subscriber = broker.start().subscribe()
    with start_command("run", "--index", index.path, "--source", "simulated", "--mqtt", broker.url):
        wait_until(lambda: subscriber.get_texts("availability") == ["online"])
    wait_until(lambda: subscriber.get_texts("availability") == ["online", "offline"])
