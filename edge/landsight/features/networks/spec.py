"""The specification of a built-in network, and the constants and helpers that all networks use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from landsight.features.networks.precision import Precision
from landsight.frames.image import Image

TensorGetter = Callable[[str], np.ndarray]
"""Returns a tensor of the published checkpoint by name."""
NamedTensors = Iterator[tuple[str, np.ndarray]]

GRAPHS_DIRECTORY = Path(__file__).with_name("graphs")
MAX_PATCH_COUNT = 96

# For BGR pixels from 0 to 255.
IMAGENET_MEAN = np.array([0.406, 0.456, 0.485], np.float32) * 255
IMAGENET_STD = np.array([0.225, 0.224, 0.229], np.float32) * 255

_TENSOR_ALIGNMENT_BYTES = 64


@dataclass(frozen=True)
class NetworkSpec:
    name: str
    """Ends in a version, which must be incremented whenever the network's outputs change."""
    repository: str
    revision: str
    sha256: str
    """The digest of the published checkpoint."""
    convert_checkpoint: Callable[[TensorGetter], NamedTensors]
    """Yields the tensors of the weights file, in the order in which the graphs expect them."""
    graph_file_names: Mapping[Precision, str]
    preprocess: Callable[[Image, int], dict[str, np.ndarray]]
    """Returns the graph's inputs for an image and a maximum patch count."""

    @property
    def weights_file_name(self) -> str:
        return f"{self.name}.weights"


def serialize_tensor(tensor: np.ndarray) -> bytes:
    """The bytes of `tensor` in the weights file, including the padding that aligns the next one."""
    return tensor.tobytes() + bytes(-tensor.nbytes % _TENSOR_ALIGNMENT_BYTES)


def compute_grid_shape(image: Image, max_cell_count: int) -> tuple[int, int]:
    """The row and column counts of a grid of at most `max_cell_count` nearly square cells that covers `image`."""
    height, width = image.shape[:2]
    short_count = max(2, round((max_cell_count * min(height, width) / max(height, width)) ** 0.5))
    long_count = max_cell_count // short_count
    return (short_count, long_count) if height <= width else (long_count, short_count)
