"""Device states for tests that drive an output directly."""

from datetime import UTC, datetime

from landsight.device.protocols import State

STATE_TIME = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)


def create_state(label, confidence=0.97):
    return State(label and "an-id", label, confidence, 0, STATE_TIME)
