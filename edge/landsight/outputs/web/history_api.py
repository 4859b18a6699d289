"""Handlers for the undo history."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from landsight.api.index import Index
from landsight.index.history import Change


def create_change_response(change: Change | None, body: object = None) -> Response:
    """Return `body` as JSON, or status 204. A header carries `change.id`, so that a client can undo that change."""
    headers = {"Landsight-Change": change.id} if change else {}
    return Response(status_code=204, headers=headers) if body is None else JSONResponse(body, headers=headers)


class HistoryApi:
    def __init__(self, index: Index) -> None:
        self._index = index

    def list_changes(self, request: Request) -> object:
        return [change.to_json() for change in self._index.list_changes()]

    def undo_change(self, request: Request) -> object:
        return self._index.undo(request.query_params.get("id")).to_json()

    def redo_change(self, request: Request) -> object:
        return self._index.redo(request.query_params.get("id")).to_json()

    def erase_history(self, request: Request) -> None:
        self._index.erase()
