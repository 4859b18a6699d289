"""Encoders map an image to comparable unit vectors for `EmbeddingMatcher`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np

from landsight import parameters
from landsight.features.networks.network import Embedding, Network
from landsight.frames.exposure import brighten_if_underexposed
from landsight.frames.image import FRAME_LONG_SIDE, Image, scale_to_long_side
from landsight.matching.vectors import Whitening, compute_cosine_similarities, l2_normalize

if TYPE_CHECKING:
    from landsight.features.networks.custom_model import CustomModel


class Encoder(Protocol):
    fingerprint: str
    descriptor_length: int
    patch_descriptor_length: int
    """0 if the encoder produces no patches."""

    def embed(self, image: Image, max_patch_count: int) -> Embedding: ...

    def compute_background_similarities(self, descriptor: np.ndarray) -> np.ndarray:
        """Similarities to unrelated images, which estimate the similarity that arises by chance."""


class NetworkEncoder:
    """A built-in network with the whitening and the background set that were fitted for `profile_name`."""

    def __init__(self, network: Network, profile_name: str) -> None:
        self._network = network
        # The checksum of the file is in the fingerprint, so renaming an array would re-encode every index.
        arrays = parameters.load_arrays(profile_name)
        self._global_whitening = Whitening(arrays["vector_mean"], arrays["vector_axes"])
        self._patch_whitening = Whitening(arrays["patch_mean"], arrays["patch_axes"])
        self._background_vectors, self._background_scales = arrays["strangers"], arrays["stranger_steps"]
        self.fingerprint = f"{network.spec.name}/{parameters.compute_arrays_checksum(profile_name)}"
        self.descriptor_length = self._global_whitening.axes.shape[1]
        self.patch_descriptor_length = self._patch_whitening.axes.shape[1]

    def embed(self, image: Image, max_patch_count: int) -> Embedding:
        raw = self._network.embed(brighten_if_underexposed(image), max_patch_count)
        assert raw.patches is not None
        row_count, column_count, channel_count = raw.patches.shape
        patches = self._patch_whitening.apply(raw.patches.reshape(-1, channel_count))
        descriptor = self._global_whitening.apply(l2_normalize(raw.vector))
        return Embedding(descriptor, patches.reshape(row_count, column_count, -1))

    def compute_background_similarities(self, descriptor: np.ndarray) -> np.ndarray:
        return compute_cosine_similarities(descriptor, self._background_vectors, self._background_scales)


class CustomModelEncoder:
    """A custom model, without whitening, patches or a background set."""

    patch_descriptor_length = 0

    def __init__(self, model: CustomModel) -> None:
        self._model = model
        self.fingerprint = model.fingerprint
        self.descriptor_length = model.embedding_length

    def embed(self, image: Image, max_patch_count: int) -> Embedding:
        return Embedding(self._model.embed(scale_to_long_side(image, FRAME_LONG_SIDE)))

    def compute_background_similarities(self, descriptor: np.ndarray) -> np.ndarray:
        return np.zeros(1, np.float32)
