"""The supervision of an adapter's background task. `test_loop.py` covers the delivery of states."""

import queue

import pytest

from landsight import LandsightError
from landsight.device.adapter_worker import AdapterWorker, run_workers
from landsight.device.protocols import Adapter, Status
from support.waiting import wait_until

STOP = object()


class ScriptedAdapter(Adapter):
    """Each step of its task takes an item from `steps`: an exception to raise, or None to succeed."""

    name = "scripted"

    def __init__(self, retry_interval_seconds):
        self.steps, self.run_count, self.has_returned = queue.Queue(), 0, False
        self._retry_interval_seconds = retry_interval_seconds

    def run_task(self):
        self.run_count += 1
        while (step := self.steps.get()) is not STOP:
            if step is not None:
                raise step
            yield
        self.has_returned = True

    def get_retry_interval(self, error):
        return self._retry_interval_seconds

    def close(self):
        self.steps.put(STOP)


@pytest.mark.parametrize(
    ("error", "expected_detail"),
    [(LandsightError("It is unplugged."), "It is unplugged."), (OSError("busy"), "It failed with OSError: busy")],
)
def test_task_error_is_the_status_until_a_retry_yields(error, expected_detail):
    adapter = ScriptedAdapter(retry_interval_seconds=0)
    adapter.steps.put(error)
    worker = AdapterWorker(adapter)
    with run_workers([worker], device=None):
        wait_until(lambda: adapter.run_count == 2)
        assert worker.get_status() == Status(False, expected_detail)
        adapter.steps.put(None)
        wait_until(lambda: worker.get_status().ok)
    assert adapter.has_returned


def test_task_is_not_retried_without_a_retry_interval():
    adapter = ScriptedAdapter(retry_interval_seconds=None)
    adapter.steps.put(LandsightError("The setting is wrong."))
    worker = AdapterWorker(adapter)
    with run_workers([worker], device=None):
        wait_until(lambda: worker.get_status() == Status(False, "The setting is wrong."))
    assert worker.finished.is_set()
    assert adapter.run_count == 1
