"""Runs each adapter on a dedicated thread, so that a slow or failing one blocks neither recognition nor the others."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from landsight.device.protocols import Adapter, Device, State, Status
from landsight.errors import LandsightError

log = logging.getLogger(__name__)

START_TIMEOUT_SECONDS = 10.0
CLOSE_TIMEOUT_SECONDS = 8.0
_TASK_JOIN_TIMEOUT_SECONDS = 3.0


class AdapterWorker:
    """Supervises one adapter. If more than `max_queue_length` states are pending, the oldest are dropped."""

    def __init__(self, adapter: Adapter, max_queue_length: int | None = None) -> None:
        self.adapter = adapter
        self.error_message: str | None = None
        """Set if the latest call of `start`, `handle_state` or `close` raised."""
        self.start_attempted = threading.Event()
        self.finished = threading.Event()
        self._task_error_message: str | None = None
        self._pending_states: deque[State] = deque(maxlen=max_queue_length)
        self._has_dropped_states = False
        self._condition = threading.Condition()
        self._closing = threading.Event()

    def start(self, device: Device) -> None:
        threading.Thread(target=self._run_adapter, args=[device], name=self.adapter.name, daemon=True).start()

    def send_state(self, state: State) -> None:
        with self._condition:
            self._has_dropped_states |= len(self._pending_states) == self._pending_states.maxlen
            self._pending_states.append(state)
            self._condition.notify()

    def close(self) -> None:
        """Returns at once. `finished` is set once the pending states are delivered and the adapter is closed."""
        with self._condition:
            self._closing.set()
            self._condition.notify()

    def get_status(self) -> Status:
        if error_message := self.error_message or self._task_error_message:
            return Status(False, error_message)
        if self._has_dropped_states:
            return Status(
                False,
                f"Its queue exceeded {self._pending_states.maxlen} states, and the oldest were dropped. "
                "Check what it is connected to.",
            )
        if not self.start_attempted.is_set():
            return Status(False, "It is still starting.")
        try:
            return self.adapter.get_status()
        except Exception as error:
            return Status(False, _format_error(error))

    def _run_adapter(self, device: Device) -> None:
        try:
            if not self._start_with_retries(device):
                return
            task_thread = threading.Thread(target=self._supervise_task, name=f"{self.adapter.name}-task", daemon=True)
            task_thread.start()
            while state := self._wait_for_state():
                self._call_adapter(self.adapter.handle_state, state)
            if self._call_adapter(self.adapter.close) is not None:
                log.warning("%s: %s", self.adapter.name, self.error_message)
            task_thread.join(_TASK_JOIN_TIMEOUT_SECONDS)
        finally:
            self.finished.set()

    def _start_with_retries(self, device: Device) -> bool:
        """Returns False if the worker was closed before the adapter started."""
        while (error := self._call_adapter(self.adapter.start, device)) is not None:
            retry_interval_seconds = self.adapter.get_retry_interval(error)
            del error  # Its traceback references half-built objects, and gpiozero reserves a pin while one is alive.
            self.start_attempted.set()
            if self._closing.wait(retry_interval_seconds):
                return False
            with self._condition:
                while len(self._pending_states) > 1:  # Only the latest state is still current.
                    self._pending_states.popleft()
        self.start_attempted.set()
        return True

    def _supervise_task(self) -> None:
        while True:
            try:
                for _ in self.adapter.run_task():
                    self._task_error_message = None
                return
            except Exception as error:
                log.debug("The task of the adapter %s failed", self.adapter.name, exc_info=True)
                self._task_error_message = _format_error(error)
                retry_interval_seconds = self.adapter.get_retry_interval(error)
            if self._closing.wait(retry_interval_seconds):
                return

    def _wait_for_state(self) -> State | None:
        """Returns None once the worker is closed and the queue is empty."""
        with self._condition:
            self._has_dropped_states &= bool(self._pending_states)
            self._condition.wait_for(lambda: self._pending_states or self._closing.is_set())
            return self._pending_states.popleft() if self._pending_states else None

    def _call_adapter(self, method: Callable[..., None], *arguments: object) -> Exception | None:
        """Returns the exception that `method` raised, if any, and updates `error_message`."""
        try:
            method(*arguments)
        except Exception as error:
            log.debug("The adapter %s failed", self.adapter.name, exc_info=True)
            self.error_message = _format_error(error)
            return error
        self.error_message = None
        return None


@contextmanager
def run_workers(
    workers: Sequence[AdapterWorker],
    device: Device,
    *,
    retry_on_failure: bool = False,
    close_timeout_seconds: float = CLOSE_TIMEOUT_SECONDS,
) -> Iterator[None]:
    """Start `workers`, and close them on exit. Unless `retry_on_failure`, an adapter that fails to start raises."""
    try:
        for worker in workers:
            worker.start(device)
        _wait_for_events([worker.start_attempted for worker in workers], START_TIMEOUT_SECONDS)
        error_messages = [worker.error_message for worker in workers if worker.error_message]
        if error_messages and not retry_on_failure:
            raise LandsightError(error_messages[0])
        yield
    finally:
        for worker in workers:
            worker.close()
        _wait_for_events([worker.finished for worker in workers], close_timeout_seconds)
        for worker in workers:
            if not worker.finished.is_set():
                log.warning("%s: It did not finish in time, and may have missed the last changes.", worker.adapter.name)


def _wait_for_events(events: Sequence[threading.Event], timeout_seconds: float) -> None:
    deadline = time.monotonic() + timeout_seconds
    for event in events:
        event.wait(max(0, deadline - time.monotonic()))


def _format_error(error: Exception) -> str:
    return str(error) if isinstance(error, LandsightError) else f"It failed with {type(error).__name__}: {error}"
