"""Fits the 192-bit hash of the codes-only index: `python -m calib.linear_hash DATA`.

It uses no labels, and reads neither `holidays/` nor `ukbench/`, on which the hash is evaluated. It attenuates the
directions in which degradations move an embedding, retains the principal components of the result, and rotates them
towards the vertices of a hypercube (Gong and Lazebnik's iterative quantization).
"""

from __future__ import annotations

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from calib.degradations import apply_random_degradation
from calib.whitening import compute_principal_axes
from landsight import paths
from landsight.cli.progress import show_progress
from landsight.frames.directories import find_images
from landsight.frames.pictures import read_frame, read_image
from landsight.parallel import parallel_map
from landsight.retrieval.embedding import BUILT_IN_HASH_PATH, EMBEDDING_NAME, compute_embedding
from landsight.retrieval.linear_hash import CODE_BIT_COUNT, LinearHash

TRAINING_SET_NAMES = ("generic", "museum", "oxford", "provence", "gardens", "tower")
MAX_IMAGES_PER_SET = 500
VARIANT_COUNT = 3
DEGRADATION_WHITENING_POWER = 0.5
EMBEDDING_WHITENING_POWER = 0.1
ROTATION_ITERATION_COUNT = 30


def compute_embeddings(image_paths: Sequence[Path], variant_count: int) -> np.ndarray:
    """Return an array of images × variants × dimensions, cached on disk. All variants but the first are degraded."""

    def embed_variants(image_index: int) -> list[np.ndarray]:
        image, rng = read_image(image_paths[image_index]), np.random.default_rng(image_index)
        variants = [image, *(apply_random_degradation(image, rng) for _ in range(variant_count - 1))]
        return [compute_embedding(read_frame(variant)) for variant in variants]

    cache_key = hashlib.sha256(repr((EMBEDDING_NAME, image_paths, variant_count)).encode()).hexdigest()[:16]
    cache_path = paths.get_cache_directory() / f"short-codes-{cache_key}.npy"
    if not cache_path.exists():
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        embeddings = parallel_map(embed_variants, range(len(image_paths)))
        np.save(cache_path, list(show_progress(embeddings, len(image_paths), "Embedding")))
    return np.load(cache_path)


def compute_training_embeddings(data_directory: Path) -> np.ndarray:
    embeddings = []
    for set_name in TRAINING_SET_NAMES:
        image_paths = list(find_images(data_directory.resolve() / set_name))
        stride = -(-len(image_paths) // MAX_IMAGES_PER_SET)
        embeddings.append(compute_embeddings(image_paths[::stride], VARIANT_COUNT))
    return np.vstack(embeddings)


def fit_hash(embeddings: np.ndarray) -> LinearHash:
    vectors = embeddings.reshape(-1, embeddings.shape[-1])
    mean = vectors.mean(axis=0)
    degradation_offsets = (embeddings[:, 1:] - embeddings[:, :1]).reshape(-1, len(mean))
    whitening = compute_principal_axes(degradation_offsets, DEGRADATION_WHITENING_POWER, damping=0.5)
    axes = compute_principal_axes((vectors - mean) @ whitening, EMBEDDING_WHITENING_POWER)
    projection = whitening @ axes[:, :CODE_BIT_COUNT]
    projected = (vectors - mean) @ projection
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(CODE_BIT_COUNT, CODE_BIT_COUNT)))[0]
    for _ in range(ROTATION_ITERATION_COUNT):
        left_vectors, _, right_vectors = np.linalg.svd(projected.T @ np.sign(projected @ rotation))
        rotation = left_vectors @ right_vectors
    return LinearHash.from_arrays(EMBEDDING_NAME, mean, projection @ rotation / projected.std())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    linear_hash = fit_hash(compute_training_embeddings(parser.parse_args().data_directory))
    np.savez(BUILT_IN_HASH_PATH, embedding=EMBEDDING_NAME, weights=np.frombuffer(linear_hash.weights, "<f2"))


if __name__ == "__main__":
    main()
