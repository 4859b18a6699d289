"""Inference with a built-in network."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from landsight.features.networks import weights
from landsight.features.networks.precision import Precision
from landsight.features.networks.spec import GRAPHS_DIRECTORY, MAX_PATCH_COUNT, NetworkSpec
from landsight.frames.image import Image

if TYPE_CHECKING:
    from landsight.features.networks.onnx_session import Session


@dataclass(frozen=True)
class Embedding:
    vector: np.ndarray
    """The global descriptor."""
    patches: np.ndarray | None = None
    """The patch descriptors, as rows × columns × channels."""


class Network:
    """Thread-safe. The weights are downloaded and loaded on first use."""

    def __init__(self, spec: NetworkSpec, precision: Precision = "int8") -> None:
        self.spec = spec
        self._graph_path = GRAPHS_DIRECTORY / spec.graph_file_names[precision]
        self._lock = threading.Lock()
        self._session: Session | None = None

    def embed(self, image: Image, max_patch_count: int = MAX_PATCH_COUNT) -> Embedding:
        vector, patches = self._get_session().run(None, self.spec.preprocess(image, max_patch_count))
        return Embedding(vector.ravel(), patches)

    def _get_session(self) -> Session:
        if self._session is None:
            # Outside the lock, so that a thread that must not wait for a download is not blocked by one that does.
            weights_directory = weights.resolve_path(self.spec).parent
            with self._lock:
                if self._session is None:
                    from landsight.features.networks.onnx_session import open_session

                    self._session = open_session(self._graph_path.read_bytes(), weights_directory)
        return self._session
