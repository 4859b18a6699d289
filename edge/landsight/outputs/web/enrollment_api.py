"""Handlers that enroll an image as a photo of a landmark or as a negative example."""

from __future__ import annotations

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from landsight.device.protocols import Device
from landsight.enrollment.results import Taught
from landsight.frames.pictures import ImageInput
from landsight.index.names import clean_name
from landsight.index.records import Landmark, PhotoRecord
from landsight.outputs.web.history_api import create_change_response
from landsight.outputs.web.images_api import CAMERA_VIEW_ID, ImagesApi
from landsight.outputs.web.index_snapshot import IndexSnapshot, get_photo_key
from landsight.outputs.web.request_parsing import get_boolean_parameter, get_required_parameter
from landsight.outputs.web.review_queue import ReviewQueue

EnrollmentTarget = str | Landmark | None
"""A landmark's name, an existing landmark, or None for a negative example."""


class EnrollmentApi:
    def __init__(
        self,
        device: Device,
        get_index_snapshot: Callable[[], IndexSnapshot],
        images_api: ImagesApi,
        review_queue: ReviewQueue,
        min_confidence: float | None,
    ) -> None:
        self._device = device
        self._get_index_snapshot = get_index_snapshot
        self._images_api = images_api
        self._review_queue = review_queue
        self._min_confidence = min_confidence

    async def enroll_landmark(self, request: Request) -> Response:
        landmark_id = request.query_params.get("id")
        name = clean_name(get_required_parameter(request, "name")) if landmark_id is None else ""

        def resolve_target_and_enroll(image: ImageInput) -> Response:
            if not (target := name if landmark_id is None else self._device.index.find_by_id(landmark_id)):
                raise HTTPException(404, "The landmark was deleted. Undo that, or teach the photo under a name.")
            return self._enroll_image(request, image, target)

        return await self._images_api.run_with_image(request, resolve_target_and_enroll)

    async def enroll_negative(self, request: Request) -> Response:
        return await self._images_api.run_with_image(request, lambda image: self._enroll_image(request, image, None))

    def _enroll_image(self, request: Request, image: ImageInput, target: EnrollmentTarget) -> Response:
        index, view_id = self._device.index, request.query_params.get("view")
        if get_boolean_parameter(request, "check") and (
            conflicting_photos := index.find_conflicts(target, image, self._min_confidence)
        ):
            return self._create_conflict_response(conflicting_photos)
        replaced_ids = [self._get_index_snapshot().get_photo_id(key) for key in request.query_params.getlist("replace")]
        deletion = index.forget_photos(*replaced_ids) if replaced_ids else None
        is_enrolled = False
        try:
            result = self._store_burst(target) if view_id == CAMERA_VIEW_ID else self._store_image(target, image)
            is_enrolled = bool(result.added or result.known)
        finally:
            if deletion and not is_enrolled:
                index.undo(deletion.id)
                deletion = None
        if view_id and is_enrolled:
            self._review_queue.dismiss_image(image)
        return create_change_response(deletion, result.to_json())

    def _store_burst(self, target: EnrollmentTarget) -> Taught:
        return self._device.enroll_negative_from_camera() if target is None else self._device.enroll_from_camera(target)

    def _store_image(self, target: EnrollmentTarget, image: ImageInput) -> Taught:
        return self._device.index.ignore(image) if target is None else self._device.index.teach(target, image)

    def _create_conflict_response(self, photos: list[PhotoRecord]) -> Response:
        landmarks_by_id = self._get_index_snapshot().landmarks_by_id
        conflicts = [
            {
                "id": landmark_id,
                "label": landmarks_by_id[landmark_id].name if landmark_id in landmarks_by_id else None,
                "photos": [get_photo_key(photo) for photo in photos if photo.landmark_id == landmark_id],
            }
            for landmark_id in dict.fromkeys(photo.landmark_id for photo in photos)
        ]
        message = "The image matches photos that were taught with another label. Pass them as replace, or omit check."
        return JSONResponse({"error": message, "conflicts": conflicts}, 409)
