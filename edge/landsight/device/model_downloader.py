"""Downloads a missing model in the background, so that recognition never waits for the network."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence

from landsight.api.index import Index
from landsight.errors import ModelError
from landsight.features.networks import weights
from landsight.features.networks.spec import NetworkSpec


class ModelPendingError(ModelError):
    """The model is missing, and its download is running or will be retried."""


class ModelDownloader:
    def __init__(self, index: Index, retry_intervals_seconds: Sequence[float]) -> None:
        self._index, self._retry_intervals_seconds = index, retry_intervals_seconds
        self._lock = threading.Lock()
        self._next_attempt_time = -math.inf
        self._failure_count = 0
        self._failure_message: str | None = None

    def defer_download(self, spec: NetworkSpec) -> None:
        """A hook for `weights.intercept_downloads`: start the download if it is due, and raise instead of waiting."""
        if not self._index.photos():
            return  # An empty index recognises without a model, so the caller is enrolling and can wait.
        with self._lock:
            if time.monotonic() >= self._next_attempt_time:
                self._next_attempt_time = math.inf
                threading.Thread(target=self._download_model, args=[spec], name="download", daemon=True).start()
        raise ModelPendingError(
            self._failure_message
            or f"The model {spec.repository} is missing and is being downloaded. "
            "Wait, or copy it with `landsight fetch --from DIRECTORY`."
        )

    def _download_model(self, spec: NetworkSpec) -> None:
        try:
            weights.ensure_available(spec)
        except (ModelError, OSError) as error:
            self._failure_message = str(error)
            self._failure_count += 1
        else:
            self._failure_message, self._failure_count = None, 0
        finally:
            interval_index = min(self._failure_count, len(self._retry_intervals_seconds)) - 1
            self._next_attempt_time = time.monotonic() + self._retry_intervals_seconds[max(interval_index, 0)]
