"""The web server: Uvicorn and its event loop on a dedicated thread."""

from __future__ import annotations

import asyncio
import logging
import socket
import threading
from contextlib import suppress
from functools import partial

import uvicorn

from landsight.device.protocols import Device, State
from landsight.errors import LandsightError
from landsight.outputs.messages import HealthMessage, HealthReporter, cache_per_revision, serialize_state
from landsight.outputs.web.access_control import SECURITY_HEADERS, AccessControl
from landsight.outputs.web.app import create_app
from landsight.outputs.web.enrollment_api import EnrollmentApi
from landsight.outputs.web.event_stream import EventBroadcaster
from landsight.outputs.web.history_api import HistoryApi
from landsight.outputs.web.images_api import ImagesApi
from landsight.outputs.web.index_api import IndexApi
from landsight.outputs.web.index_snapshot import IndexSnapshot
from landsight.outputs.web.review_queue import ReviewQueue
from landsight.outputs.web.status_api import StatusApi
from landsight.outputs.web.tokens import TokenStore
from landsight.settings.web import WebSettings

_POLL_INTERVAL_SECONDS = 0.5
_GRACEFUL_SHUTDOWN_TIMEOUT_SECONDS = 1
_JOIN_TIMEOUT_SECONDS = 4


class WebServer:
    def __init__(
        self, device: Device, settings: WebSettings, token_store: TokenStore, min_confidence: float | None
    ) -> None:
        recognize_image = partial(device.index.recognize, min_confidence=min_confidence)
        get_index_snapshot = cache_per_revision(device.index, IndexSnapshot.load)
        self._device = device
        self._broadcaster = EventBroadcaster()
        self._review_queue = ReviewQueue(recognize_image)
        self._health_reporter = HealthReporter(device)
        images_api = ImagesApi(device, settings, self._review_queue, recognize_image)
        app = create_app(
            AccessControl(settings, token_store),
            StatusApi(device, settings, token_store, self._broadcaster, self._health_reporter),
            images_api,
            EnrollmentApi(device, get_index_snapshot, images_api, self._review_queue, min_confidence),
            IndexApi(device.index, get_index_snapshot, settings),
            HistoryApi(device.index),
        )
        config = uvicorn.Config(
            app,
            headers=SECURITY_HEADERS,
            server_header=False,
            access_log=False,
            log_config=None,
            log_level=logging.ERROR,
            lifespan="off",
            http="h11",  # h11 limits the header size. The default would select httptools if that is installed.
            ws="none",
        )
        self._uvicorn = uvicorn.Server(config)
        self._socket = _create_listening_socket(settings)
        self.port: int = self._socket.getsockname()[1]
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._event_loop = self._runner.get_loop()
        self._thread = threading.Thread(target=self._run_event_loop, name="web", daemon=True)

    def start(self) -> None:
        self.publish_state(self._device.get_state())
        self._thread.start()

    def publish_state(self, state: State) -> None:
        self._event_loop.call_soon_threadsafe(self._broadcaster.publish_event, "state", serialize_state(state))

    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._uvicorn.should_exit = True
        if self.is_running():
            self._event_loop.call_soon_threadsafe(self._broadcaster.close)
            self._thread.join(_JOIN_TIMEOUT_SECONDS)

    def _run_event_loop(self) -> None:
        with self._runner:
            self._runner.run(self._serve_until_stopped())

    async def _serve_until_stopped(self) -> None:
        server_task = asyncio.create_task(self._uvicorn.serve([self._socket]))
        while not self._uvicorn.should_exit and not server_task.done():
            health_message = await asyncio.to_thread(self._poll_device)
            self._broadcaster.publish_event("health", health_message.model_dump())
            await asyncio.wait([server_task], timeout=_POLL_INTERVAL_SECONDS)
        await asyncio.wait([server_task], timeout=_GRACEFUL_SHUTDOWN_TIMEOUT_SECONDS)
        # Uvicorn would wait indefinitely for a client that has stopped reading.
        for connection in list(self._uvicorn.server_state.connections):
            connection.transport.abort()
        await server_task

    def _poll_device(self) -> HealthMessage:
        """Pass the latest frame to the review queue, and return the device's health."""
        # While the index has an error, recognition could block and delay the message that reports that error.
        if self._device.get_health().components["index"].ok and (snapshot := self._device.get_snapshot()):
            with suppress(LandsightError, OSError):  # The health message reports index errors.
                self._review_queue.observe_frame(snapshot)
        return self._health_reporter.build_message()


def _create_listening_socket(settings: WebSettings) -> socket.socket:
    host = settings.host
    try:
        listening_socket = socket.create_server(
            (str(host), settings.port or 0),
            family=socket.AF_INET6 if host.version == 6 else socket.AF_INET,
            dualstack_ipv6=host.version == 6 and host.is_unspecified,
        )
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise LandsightError(
            f"Cannot serve the web page on {host}, port {settings.port}: {reason}. "
            "Choose another port, or stop the program that uses it."
        ) from error
    # Accepted sockets inherit TCP_NODELAY. Without it, a response body waits 40 ms for the delayed ACK of its header.
    listening_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening_socket
