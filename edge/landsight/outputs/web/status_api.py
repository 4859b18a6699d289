"""Handlers for the device's state, health, metrics, events and page settings."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import aclosing

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from landsight.device.protocols import Device
from landsight.outputs.messages import HealthReporter, serialize_state
from landsight.outputs.web.event_stream import EventBroadcaster
from landsight.outputs.web.metrics import DeviceCollector
from landsight.outputs.web.tokens import TokenStore
from landsight.settings.web import WebSettings

_MAX_SUBSCRIBER_COUNT = 100


class StatusApi:
    def __init__(
        self,
        device: Device,
        settings: WebSettings,
        token_store: TokenStore,
        broadcaster: EventBroadcaster,
        health_reporter: HealthReporter,
    ) -> None:
        self._device = device
        self._settings = settings
        self._token_store = token_store
        self._broadcaster = broadcaster
        self._health_reporter = health_reporter

    def get_state(self, request: Request) -> object:
        return serialize_state(self._device.get_state())

    def get_health(self, request: Request) -> Response:
        message = self._health_reporter.build_message()
        return JSONResponse(message.model_dump(), 200 if message.ok else 503)

    def get_metrics(self, request: Request) -> Response:
        health_message = self._health_reporter.build_message()
        collector = DeviceCollector(self._device, health_message, self._broadcaster.subscriber_count)
        return Response(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def stream_events(self, request: Request) -> Response:
        if self._broadcaster.subscriber_count >= _MAX_SUBSCRIBER_COUNT:
            raise HTTPException(503, f"{_MAX_SUBSCRIBER_COUNT} event streams are open already. Close one.")

        async def stream_until_revoked() -> AsyncIterator[bytes]:
            async with aclosing(self._broadcaster.subscribe()) as messages:
                async for message in messages:
                    if request.state.is_revoked():
                        return
                    yield message

        return StreamingResponse(stream_until_revoked(), 200, {"X-Accel-Buffering": "no"}, "text/event-stream")

    def get_kiosk_settings(self, request: Request) -> object:
        return {"title": self._settings.title, "invitation": self._settings.invitation}

    def get_owner_settings(self, request: Request) -> object:
        return {
            "kiosk_token": self._token_store.derive_viewer_token(),
            "max_photo_mb": self._settings.max_photo_mb,
            "max_index_mb": self._settings.max_index_mb,
        }
