"""Handlers for the index: its landmarks and photos, validation, backup and import."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from landsight.api.index import Index
from landsight.errors import IndexFileError
from landsight.index import leftovers
from landsight.index.records import Landmark
from landsight.outputs.messages import cache_per_revision
from landsight.outputs.web.history_api import create_change_response
from landsight.outputs.web.index_snapshot import IndexSnapshot
from landsight.outputs.web.request_parsing import (
    get_boolean_parameter,
    get_required_parameter,
    parse_json_body,
    stream_body,
)
from landsight.settings.web import WebSettings

_DOWNLOAD_CHUNK_BYTES = 1 << 18


class _LandmarkEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    label: str | None = None
    text: str | None = None
    expected_label: str | None = None
    expected_text: str | None = None


class IndexApi:
    def __init__(self, index: Index, get_index_snapshot: Callable[[], IndexSnapshot], settings: WebSettings) -> None:
        self._index = index
        self._get_index_snapshot = get_index_snapshot
        self._settings = settings
        self._get_validation_report = cache_per_revision(index, Index.check)
        self._validation_lock = threading.Lock()
        leftovers.delete_transfers(index.path)  # A power failure may have interrupted a backup or an import.

    def list_landmarks(self, request: Request) -> object:
        snapshot = self._get_index_snapshot()
        return [snapshot.serialize_landmark(landmark_id) for landmark_id in snapshot.landmarks_by_id]

    def get_landmark(self, request: Request) -> object:
        return self._get_index_snapshot().serialize_landmark(request.path_params["id"])

    async def edit_landmark(self, request: Request) -> Response:
        return await run_in_threadpool(self._apply_edit, request, await parse_json_body(request, _LandmarkEdit))

    def merge_landmark(self, request: Request) -> Response:
        target = self._get_index_snapshot().get_landmark(get_required_parameter(request, "into"))
        change = self._index.merge_landmarks(self._resolve_landmark(request), target)
        return create_change_response(change, self._get_index_snapshot().serialize_landmark(target.id))

    def delete_landmark(self, request: Request) -> Response:
        return create_change_response(self._index.forget(self._resolve_landmark(request)))

    def delete_landmark_by_name(self, request: Request) -> Response:
        return create_change_response(self._index.forget(get_required_parameter(request, "name")))

    def list_negatives(self, request: Request) -> object:
        return self._get_index_snapshot().photo_keys_by_landmark_id.get(None, [])

    def get_photo(self, request: Request) -> Response:
        headers = {"Cache-Control": "private, max-age=86400"}
        return Response(self._index.photo(self._resolve_photo_id(request)), headers=headers, media_type="image/jpeg")

    def delete_photo(self, request: Request) -> Response:
        return create_change_response(self._index.forget_photos(self._resolve_photo_id(request)))

    def validate_index(self, request: Request) -> object:
        with self._validation_lock:
            return self._get_validation_report().to_json()

    def download_backup(self, request: Request) -> Response:
        if not self._index.revision:
            raise HTTPException(404, "Nothing is taught yet, so there is nothing to back up.")
        with self._create_transfer_directory() as directory:
            backup_path = Path(directory, "backup")
            self._index.backup(backup_path)
            file = backup_path.open("rb")  # It is unlinked while open, so an aborted download leaves no file.
        headers = {
            "Content-Length": str(os.fstat(file.fileno()).st_size),
            "Content-Disposition": f'attachment; filename="backup-{date.today()}.landsight"',
        }
        chunks = _read_until_revoked(file, request.state.is_revoked)
        return StreamingResponse(chunks, headers=headers, media_type="application/octet-stream")

    async def import_index(self, request: Request) -> object:
        restore = get_boolean_parameter(request, "restore")
        chunks = stream_body(request, self._settings.max_index_mb)
        with self._create_transfer_directory() as directory:
            upload_path = Path(directory, "upload")
            with upload_path.open("wb") as file:
                async for chunk in chunks:
                    await run_in_threadpool(file.write, chunk)
            try:
                result = await run_in_threadpool(
                    self._index.import_from, upload_path, restore=restore, description="Imported an uploaded file"
                )
            except IndexFileError as error:
                raise HTTPException(400, str(error).replace(str(upload_path), "The uploaded file")) from error
        return result.to_json() | {"summary": result.format_summary()}

    def _apply_edit(self, request: Request, edit: _LandmarkEdit) -> Response:
        change = self._index.edit(
            self._resolve_landmark(request),
            new_name=edit.label,
            text=edit.text,
            expected_name=edit.expected_label,
            expected_text=edit.expected_text,
        )
        return create_change_response(change, self.get_landmark(request))

    def _resolve_landmark(self, request: Request) -> Landmark:
        return self._get_index_snapshot().get_landmark(request.path_params["id"])

    def _resolve_photo_id(self, request: Request) -> int:
        return self._get_index_snapshot().get_photo_id(request.path_params["id"])

    def _create_transfer_directory(self) -> tempfile.TemporaryDirectory[str]:
        # In the index's directory, since /tmp may be a tmpfs and a Pi has little memory.
        index_path = self._index.path
        return tempfile.TemporaryDirectory(prefix=leftovers.get_transfer_prefix(index_path), dir=index_path.parent)


def _read_until_revoked(file: BinaryIO, is_revoked: Callable[[], bool]) -> Iterator[bytes]:
    with file:
        while not is_revoked() and (chunk := file.read(_DOWNLOAD_CHUNK_BYTES)):
            yield chunk
