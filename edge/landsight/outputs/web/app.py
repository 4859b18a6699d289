"""The route table with each route's required role, and the mapping of errors to responses."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from landsight.errors import IndexFileError, LandmarkError, LandsightError, PictureError
from landsight.index.editing import EditConflictError
from landsight.outputs.web.access_control import AccessControl
from landsight.outputs.web.enrollment_api import EnrollmentApi
from landsight.outputs.web.history_api import HistoryApi
from landsight.outputs.web.images_api import ImagesApi
from landsight.outputs.web.index_api import IndexApi
from landsight.outputs.web.status_api import StatusApi
from landsight.outputs.web.tokens import Role

Handler = Callable[[Request], object]
"""Returns a `Response`, a JSON value, or None for status 204. Unless it is `async`, it runs in the thread pool."""

_STATIC_FILES = StaticFiles(directory=Path(__file__).with_name("static"))
_PAGE_FILES_BY_PATH = {"/": "owner.html", "/kiosk": "kiosk.html"}
_STATUS_CODES_BY_ERROR_TYPE = {
    EditConflictError: 409,
    PictureError: 400,
    LandmarkError: 400,
    ClientDisconnect: 400,
    IndexFileError: 500,
    OSError: 500,
    LandsightError: 503,
}
"""The first matching type applies, so subclasses precede their base classes."""


def create_app(
    access_control: AccessControl,
    status_api: StatusApi,
    images_api: ImagesApi,
    enrollment_api: EnrollmentApi,
    index_api: IndexApi,
    history_api: HistoryApi,
) -> Starlette:
    handlers_by_role: dict[Role, dict[str, Handler]] = {
        Role.VIEWER: {
            "POST /api/recognize": images_api.recognize_upload,
            "GET /api/state": status_api.get_state,
            "GET /api/events": status_api.stream_events,
            "GET /api/health": status_api.get_health,
            "GET /api/kiosk": status_api.get_kiosk_settings,
            "GET /api/landmarks": index_api.list_landmarks,
            "GET /api/landmarks/{id}": index_api.get_landmark,
            "GET /api/photos/{id}": index_api.get_photo,
            "GET /metrics": status_api.get_metrics,
        },
        Role.OWNER: {
            "GET /api/camera": images_api.get_camera_snapshot,
            "GET /api/camera.jpg": images_api.get_camera_jpeg,
            "POST /api/shutter": images_api.trigger_shutter,
            "POST /api/teach": enrollment_api.enroll_landmark,
            "POST /api/ignore": enrollment_api.enroll_negative,
            "POST /api/explain": images_api.explain_image,
            "GET /api/recent": images_api.list_review_items,
            "GET /api/recent/{id}": images_api.get_review_jpeg,
            "DELETE /api/recent/{id}": images_api.dismiss_review_item,
            "POST /api/forget": index_api.delete_landmark_by_name,
            "PATCH /api/landmarks/{id}": index_api.edit_landmark,
            "POST /api/landmarks/{id}/merge": index_api.merge_landmark,
            "DELETE /api/landmarks/{id}": index_api.delete_landmark,
            "DELETE /api/photos/{id}": index_api.delete_photo,
            "GET /api/ignored": index_api.list_negatives,
            "GET /api/check": index_api.validate_index,
            "GET /api/backup": index_api.download_backup,
            "POST /api/import": index_api.import_index,
            "GET /api/changes": history_api.list_changes,
            "POST /api/undo": history_api.undo_change,
            "POST /api/redo": history_api.redo_change,
            "POST /api/erase": history_api.erase_history,
            "GET /api/owner": status_api.get_owner_settings,
        },
        Role.ANONYMOUS: {
            "GET /": _serve_static_file,
            "GET /kiosk": _serve_static_file,
            "GET /static/{name}": _serve_static_file,
        },
    }
    routes = [
        _create_route(request_line, handler, access_control, role)
        for role, handlers in handlers_by_role.items()
        for request_line, handler in handlers.items()
    ]
    error_types = [HTTPException, *_STATUS_CODES_BY_ERROR_TYPE]
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(error_types, _create_error_response))


def _create_route(request_line: str, handler: Handler, access_control: AccessControl, required_role: Role) -> Route:
    method, path = request_line.split()
    is_async = inspect.iscoroutinefunction(handler)

    async def handle_request(request: Request) -> Response:
        access_control.authorize_request(request, required_role)
        result = await (handler(request) if is_async else run_in_threadpool(handler, request))  # type: ignore[misc]
        if not isinstance(result, Response):
            result = Response(status_code=204) if result is None else JSONResponse(result)
        result.headers.setdefault("Cache-Control", "no-store")
        return result

    return Route(path, handle_request, methods=[method])


async def _serve_static_file(request: Request) -> Response:
    file_name = request.path_params.get("name") or _PAGE_FILES_BY_PATH[request.scope["path"]]
    return await _STATIC_FILES.get_response(file_name, request.scope)


async def _create_error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status_code = next(
        code for error_type, code in _STATUS_CODES_BY_ERROR_TYPE.items() if isinstance(error, error_type)
    )
    if isinstance(error, OSError):
        return JSONResponse({"error": f"{error.strerror}. Check the device's free space and permissions."}, status_code)
    return JSONResponse({"error": str(error)}, status_code)
