"""Polling with a timeout that only a hung test reaches."""

import time

TIMEOUT_SECONDS = 60


def wait_until(predicate):
    """Return the first truthy result of `predicate`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"predicate was still false after {TIMEOUT_SECONDS} s"
        time.sleep(0.005)
    return result
