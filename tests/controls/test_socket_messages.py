import json

import pytest

from landsight.controls import socket_messages
from landsight.device.protocols import Health, Status
from landsight.enrollment.results import Skipped, Taught
from landsight.recognition.results import Answer, Candidate

HEALTH = Health({"camera": Status(False, "It is unplugged.")}, 1, 2, 3.5, 4, 5.5)
ANSWER = Answer("Mill", 0.123456789, (Candidate("Mill", 0.123456789, "a1", 7),))
ENROLLMENT_RESULT = Taught(1, 2, 3, ["Mill"], [Skipped("1.jpg", "It is blank.", False)], ["A note."], "a1", "b2")


@pytest.mark.parametrize(
    ("value", "encode", "decode"),
    [
        (HEALTH, socket_messages.encode_health, socket_messages.decode_health),
        (ANSWER, socket_messages.encode_answer, socket_messages.decode_answer),
        (ENROLLMENT_RESULT, Taught.to_json, socket_messages.decode_enrollment_result),
    ],
    ids=["health", "answer", "enrollment result"],
)
def test_result_is_unchanged_by_a_round_trip_through_json(value, encode, decode):
    assert decode(json.loads(socket_messages.encode_line(encode(value)))) == value
