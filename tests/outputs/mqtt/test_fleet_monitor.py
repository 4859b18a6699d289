"""The fleet monitor, through `landsight watch`."""

import json

from support.commands import run_command, start_command
from support.states import create_state
from support.waiting import wait_until


def test_watch_lists_devices_and_ignores_malformed_messages(broker, start_output):
    subscriber = broker.start().subscribe()
    start_output("Tower\u202e", name="hall")
    yard_output = start_output(None, name="yard")
    wait_until(lambda: subscriber.get_payloads("hall/health") and subscriber.get_payloads("yard/health"))
    yard_output.close()
    for subtopic, payload in [("state", "[1]"), ("health", "[" * 100_000), ("availability", b"\xff")]:
        subscriber.publish(f"landsight/malformed/{subtopic}", payload, retain=True)
    subscriber.publish("landsight/invalid/availability", "neither", retain=True)
    _, hall_row, yard_row = run_command("watch", broker.url, "--once").stdout.splitlines()
    assert hall_row.split()[:2] == ["hall", "ok"]
    assert hall_row.endswith("Tower\\u202e (97%)")
    assert subscriber.get_json("hall/health")[0]["index"]["digest"] in hall_row
    assert yard_row.split()[:2] == ["yard", "offline"]
    assert yard_row.endswith("no match")


def test_watch_prints_a_line_when_a_state_changes(broker, start_output):
    broker.start()
    output = start_output()
    with start_command("watch", broker.url, "--json") as process:
        assert process.read_json()["device"] == "pi"
        output.handle_state(create_state("second"))
        assert any(json.loads(line)["label"] == "second" for line in process.stdout)


def test_watch_fails_if_broker_is_unreachable_or_not_set(broker):
    assert "cannot be reached" in run_command("watch", broker.url, expected_status=1).stderr
    assert "No broker is set" in run_command("watch", expected_status=1).stderr
