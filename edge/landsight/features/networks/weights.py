"""A network's weights file: downloaded once, verified, converted, and stored in the models directory.

The file is the converted tensors followed by their CRC-32.
"""

from __future__ import annotations

import hashlib
import logging
import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from landsight import paths
from landsight.errors import ModelError
from landsight.features.networks.spec import NetworkSpec, serialize_tensor
from landsight.files import write_atomically

log = logging.getLogger(__name__)

_MAX_ETAG_TIMEOUT_SECONDS = 86_400
_CHECKSUM_BYTES = 4
_READ_CHUNK_BYTES = 2**20
_CHECKPOINT_FILE_NAME = "model.safetensors"
_download_lock = threading.Lock()
_download_hooks: list[Callable[[NetworkSpec], None]] = []


@contextmanager
def intercept_downloads(hook: Callable[[NetworkSpec], None]) -> Iterator[None]:
    """Within this block, `resolve_path` calls `hook` on any thread before it downloads. `hook` raises to prevent it."""
    _download_hooks.append(hook)
    try:
        yield
    finally:
        _download_hooks.remove(hook)


def resolve_path(spec: NetworkSpec) -> Path:
    """`ensure_available` for a network's first use, which is subject to `intercept_downloads`."""
    if _is_intact(path := _get_path(spec)):
        return path
    for hook in _download_hooks.copy():
        hook(spec)
    return ensure_available(spec)


def ensure_available(spec: NetworkSpec, source_directory: Path | None = None) -> Path:
    """The path of the weights file. If missing or damaged, it is copied from `source_directory`, or else downloaded."""
    with _download_lock:
        if _is_intact(path := _get_path(spec)):
            return path
        if source_directory is None:
            from safetensors import safe_open

            with safe_open(download_checkpoint(spec), "np") as checkpoint:
                tensors = spec.convert_checkpoint(checkpoint.get_tensor)
                _write_with_checksum(path, (serialize_tensor(tensor) for _, tensor in tensors))
        elif _is_intact(source_path := source_directory / spec.weights_file_name):
            _write_with_checksum(path, [source_path.read_bytes()[:-_CHECKSUM_BYTES]])
        else:
            raise ModelError(
                f"{source_path} is missing or damaged. Run `landsight fetch` online, and copy its directory again."
            )
        return path


def is_ready(spec: NetworkSpec) -> bool:
    return _is_intact(_get_path(spec))


def download_checkpoint(spec: NetworkSpec) -> Path:
    """The path of the published checkpoint in the hub's cache. It is downloaded if it is missing or damaged."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # $HF_HUB_ETAG_TIMEOUT overrides the argument, and httpcore2 raises OverflowError above 2**31 milliseconds.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_ETAG_TIMEOUT_SECONDS)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    for is_retry in (False, True):
        try:
            if is_retry or not try_to_load_from_cache(spec.repository, _CHECKPOINT_FILE_NAME, revision=spec.revision):
                # A warning reaches stderr even where logging is not configured.
                log.warning("Downloading the model %s. This is needed only once.", spec.repository)
            path = Path(
                hf_hub_download(spec.repository, _CHECKPOINT_FILE_NAME, revision=spec.revision, force_download=is_retry)
            )
        except Exception as error:  # The client propagates the exceptions of whichever HTTP library it uses.
            raise _build_download_error(spec, type(error).__name__) from error
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == spec.sha256:
                return path
    raise _build_download_error(spec, "SHA-256 mismatch")


def _get_path(spec: NetworkSpec) -> Path:
    return paths.get_models_directory() / spec.weights_file_name


def _build_download_error(spec: NetworkSpec, cause: str) -> ModelError:
    return ModelError(
        f"Cannot download the model {spec.repository} ({cause}). Connect to the internet and try again, "
        "copy it with `landsight fetch --from DIRECTORY`, or teach with `--profile classic`, which needs no model."
    )


def _is_intact(path: Path) -> bool:
    if not path.is_file() or (remaining_bytes := path.stat().st_size - _CHECKSUM_BYTES) <= 0:
        return False
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(min(remaining_bytes, _READ_CHUNK_BYTES)):
            checksum = zlib.crc32(chunk, checksum)
            remaining_bytes -= len(chunk)
        return file.read() == checksum.to_bytes(_CHECKSUM_BYTES)


def _write_with_checksum(path: Path, chunks: Iterable[bytes]) -> None:
    try:
        with write_atomically(path) as file:
            checksum = 0
            for chunk in chunks:
                file.write(chunk)
                checksum = zlib.crc32(chunk, checksum)
            file.write(checksum.to_bytes(_CHECKSUM_BYTES))
    except OSError as error:
        raise ModelError(
            f"Cannot save the model in {path.parent}: {error.strerror}. Check its permissions and the free space."
        ) from error
