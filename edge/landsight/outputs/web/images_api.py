"""Handlers that recognise or return an image: an upload, the camera's latest frame, or a review item."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from landsight.device.protocols import Device, FrameSnapshot
from landsight.errors import SourceError
from landsight.frames.image import Image
from landsight.frames.pictures import ImageInput, encode_jpeg, read_frame
from landsight.outputs.web.request_parsing import join_chunks, stream_body
from landsight.outputs.web.review_queue import ReviewQueue
from landsight.recognition.results import Answer
from landsight.settings.web import WebSettings

T = TypeVar("T")

CAMERA_VIEW_ID = "camera"
"""The value of the `view` parameter that selects the camera. Any other value is the id of a review item."""

_MAX_CONCURRENT_SMALL_UPLOAD_COUNT = 4
_LARGE_UPLOAD_BYTES = 8 * 2**20


class ImagesApi:
    def __init__(
        self,
        device: Device,
        settings: WebSettings,
        review_queue: ReviewQueue,
        recognize_image: Callable[[ImageInput], Answer],
    ) -> None:
        self._device = device
        self._settings = settings
        self._review_queue = review_queue
        self._recognize_image = recognize_image
        # Further uploads wait with their bodies unread, which bounds the memory in use.
        self._small_upload_semaphore = asyncio.Semaphore(_MAX_CONCURRENT_SMALL_UPLOAD_COUNT)
        self._large_upload_lock = asyncio.Lock()
        self._jpeg_cache: tuple[Image, bytes] | None = None

    async def recognize_upload(self, request: Request) -> object:
        return (await self._run_with_upload(request, self._recognize_image)).to_json()

    async def explain_image(self, request: Request) -> object:
        return await self.run_with_image(request, self._build_explanation)

    def trigger_shutter(self, request: Request) -> object:
        return self._device.trigger_shutter().to_json()

    async def get_camera_snapshot(self, request: Request) -> object:
        # Async, because each client polls several times a second and a thread switch would cost more than the work.
        snapshot = self._require_snapshot()
        data_url = _encode_data_url(self._encode_cached_jpeg(snapshot.image))
        return snapshot.answer.to_json() | {"frame": snapshot.frame_number, "picture": data_url}

    async def get_camera_jpeg(self, request: Request) -> Response:
        return Response(self._encode_cached_jpeg(self._require_snapshot().image), media_type="image/jpeg")

    def list_review_items(self, request: Request) -> object:
        return [item.to_json() for item in self._review_queue.list_items()]

    def get_review_jpeg(self, request: Request) -> Response:
        return Response(self._require_review_jpeg(request.path_params["id"]), media_type="image/jpeg")

    def dismiss_review_item(self, request: Request) -> None:
        self._review_queue.dismiss_image(self._require_review_jpeg(request.path_params["id"]))

    async def run_with_image(self, request: Request, process_image: Callable[[ImageInput], T]) -> T:
        """Call `process_image` in the thread pool, with the image that the `view` parameter selects or the body."""
        if not (view_id := request.query_params.get("view")):
            return await self._run_with_upload(request, process_image)
        image = self._require_snapshot().image if view_id == CAMERA_VIEW_ID else self._require_review_jpeg(view_id)
        return await run_in_threadpool(process_image, image)

    async def _run_with_upload(self, request: Request, process_image: Callable[[ImageInput], T]) -> T:
        chunks = stream_body(request, self._settings.max_photo_mb)
        is_small = int(request.headers.get("content-length", _LARGE_UPLOAD_BYTES)) < _LARGE_UPLOAD_BYTES
        async with self._small_upload_semaphore if is_small else self._large_upload_lock:
            if not (body := await join_chunks(chunks)):
                raise HTTPException(400, "The photo is missing. Send it as with `curl --data-binary @photo.jpg`.")
            return await run_in_threadpool(process_image, body)

    def _build_explanation(self, image: ImageInput) -> dict[str, Any]:
        frame = read_frame(image)
        answer = self._recognize_image(frame)
        return answer.to_json() | {"picture": _encode_data_url(encode_jpeg(self._device.index.explain(frame, answer)))}

    def _require_review_jpeg(self, item_id: str) -> bytes:
        for item in self._review_queue.list_items():
            if item.id == item_id:
                return item.jpeg
        raise HTTPException(404, "That view is no longer kept. Show it to the camera again.")

    def _require_snapshot(self) -> FrameSnapshot:
        if (snapshot := self._device.get_snapshot()) is None:
            raise SourceError("The camera delivers no frames. The device's status gives the cause.")
        return snapshot

    def _encode_cached_jpeg(self, image: Image) -> bytes:
        if self._jpeg_cache is None or self._jpeg_cache[0] is not image:
            self._jpeg_cache = image, encode_jpeg(image)
        return self._jpeg_cache[1]


def _encode_data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
