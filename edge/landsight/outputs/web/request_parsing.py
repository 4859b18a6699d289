"""Parsing of query parameters and of size-limited request bodies."""

from __future__ import annotations

import asyncio
import codecs
import io
from collections.abc import AsyncIterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

Model = TypeVar("Model", bound=BaseModel)

_MAX_JSON_MB = 2
_READ_TIMEOUT_SECONDS = 30


def stream_body(request: Request, limit_mb: int) -> AsyncIterator[bytes]:
    """Return the body's chunks. If Content-Length exceeds `limit_mb`, this call raises before any is read."""
    limit_bytes = limit_mb << 20
    size_error = HTTPException(413, f"The upload is over the limit of {limit_mb} MB. Send a smaller file.")
    if int(request.headers.get("content-length", 0)) > limit_bytes:
        raise size_error
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself and not a form, as with `curl --data-binary @FILE`.")

    async def generate_chunks() -> AsyncIterator[bytes]:
        stream, received_bytes = request.stream(), 0
        while (chunk := await _read_chunk(stream)) is not None:
            received_bytes += len(chunk)
            if received_bytes > limit_bytes:
                raise size_error
            yield chunk
        if request.state.is_revoked():
            raise HTTPException(401, "The token was replaced during the upload. Run `landsight link` for the new one.")

    return generate_chunks()


async def join_chunks(chunks: AsyncIterator[bytes]) -> bytes:
    buffer = io.BytesIO()  # `b"".join` on a list would hold two copies of the body in memory.
    async for chunk in chunks:
        buffer.write(chunk)
    return buffer.getvalue()


async def parse_json_body(request: Request, model: type[Model]) -> Model:
    body = await join_chunks(stream_body(request, _MAX_JSON_MB))
    try:
        return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = "".join(f"{key}: " for key in first_error["loc"])
        expected_keys = " or ".join(model.model_fields)
        raise HTTPException(400, f"{location}{first_error['msg']}. Send JSON with {expected_keys}.") from None


def get_required_parameter(request: Request, name: str) -> str:
    if name not in request.query_params:
        raise HTTPException(400, f"The {name} is missing. Add ?{name}=... to the URL.")
    if "\N{REPLACEMENT CHARACTER}" in (value := request.query_params[name]):
        raise HTTPException(400, f"The {name} is not UTF-8 text. Percent-encode it as UTF-8.")
    return value


def get_boolean_parameter(request: Request, name: str) -> bool:
    if (value := request.query_params.get(name, "false")) not in ("true", "false"):
        raise HTTPException(400, f"The value of {name} is invalid. Use true or false.")
    return value == "true"


async def _read_chunk(stream: AsyncIterator[bytes]) -> bytes | None:
    """Return None at the end of `stream`."""
    try:
        async with asyncio.timeout(_READ_TIMEOUT_SECONDS):
            return await anext(stream, None)
    except TimeoutError:
        raise HTTPException(408, f"The upload stalled for {_READ_TIMEOUT_SECONDS} s. Send it again.") from None
