"""Fits each profile's whitening and its background set or vocabulary: `python -m calib.whitening DATA`.

It uses no labels, and reads only `holidays/` and `generic/`, which no trial enrolls or queries.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from calib.arguments import create_parser
from calib.degradations import apply_random_degradation
from landsight import parameters
from landsight.features.networks.network import Network
from landsight.frames.directories import find_images
from landsight.frames.pictures import read_frame, read_image
from landsight.matching.keypoint_verification import extract_query_keypoints
from landsight.matching.matchers.vlad import Vocabulary
from landsight.matching.specs import EmbeddingMatcherSpec, MatcherSpec, VladMatcherSpec
from landsight.matching.vectors import Whitening, l2_normalize, quantize_int8
from landsight.parallel import parallel_map
from landsight.recognition.profile_specs import BUILT_IN_PROFILES

_DATASETS = ("holidays", "generic")
_KMEANS_ITERATION_COUNT = 20


def fit_arrays(spec: MatcherSpec, image_paths: list[Path]) -> dict[str, np.ndarray]:
    """The content of the profile's .npz file; empty for a matcher that has no fitted arrays."""
    match spec:
        case EmbeddingMatcherSpec():
            return _fit_network_arrays(spec, image_paths)
        case VladMatcherSpec():
            return _fit_vocabulary_arrays(spec, image_paths)
    return {}


def _fit_network_arrays(spec: EmbeddingMatcherSpec, image_paths: list[Path]) -> dict[str, np.ndarray]:
    network = Network(spec.load_network_spec())

    def embed_image(index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        image = read_image(image_paths[index])
        clean = network.embed(read_frame(image))
        degraded = network.embed(read_frame(apply_random_degradation(image, np.random.default_rng(index))))
        assert clean.patches is not None
        patch_samples = clean.patches.reshape(-1, clean.patches.shape[-1])[::3]
        return l2_normalize(clean.vector), l2_normalize(degraded.vector), patch_samples

    clean_vectors, degraded_vectors, patches = zip(*parallel_map(embed_image, range(len(image_paths))), strict=True)
    vectors = np.array(clean_vectors)
    # Attenuate the directions in which an embedding moves when only illumination, focus or viewpoint change.
    nuisance_whitening = compute_principal_axes(np.array(degraded_vectors) - vectors, power=0.5, damping=0.5)
    centered_vectors = vectors - vectors.mean(0)
    projection = compute_principal_axes(centered_vectors @ nuisance_whitening, power=0)[:, : spec.descriptor_length]
    global_whitening = Whitening(vectors.mean(0), nuisance_whitening @ projection)
    background_vectors, background_scales = quantize_int8(global_whitening.apply(vectors))
    patch_whitening = _fit_whitening(np.concatenate(patches), spec.patch_descriptor_length)
    return {
        "vector_mean": global_whitening.mean,
        "vector_axes": global_whitening.axes.astype(np.float16),
        "strangers": background_vectors,
        "stranger_steps": background_scales,
        "patch_mean": patch_whitening.mean,
        "patch_axes": patch_whitening.axes.astype(np.float16),
    }


def _fit_vocabulary_arrays(spec: VladMatcherSpec, image_paths: list[Path]) -> dict[str, np.ndarray]:
    descriptors = np.concatenate([extract_query_keypoints(read_frame(path)).descriptors[::6] for path in image_paths])
    bits = np.unpackbits(descriptors, axis=1).astype(np.float32)
    whitening = _fit_whitening(bits, spec.word_length)
    points = whitening.apply(bits)
    words = points[np.random.default_rng(0).choice(len(points), spec.word_count, replace=False)]
    for _ in range(_KMEANS_ITERATION_COUNT):
        word_indices = Vocabulary(whitening, words).find_nearest_words(points)
        words = np.array([points[word_indices == index].mean(0) for index in range(spec.word_count)])
    return {"mean": whitening.mean, "axes": whitening.axes, "words": words}


def _fit_whitening(samples: np.ndarray, length: int) -> Whitening:
    """Partial whitening, then a random rotation that equalizes the components' variances for coarse quantization."""
    mean = samples.mean(0)
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((length, length)))[0]
    axes = compute_principal_axes(samples - mean, power=0.25)[:, :length] @ rotation
    return Whitening(mean, axes.astype(np.float32))


def compute_principal_axes(deviations: np.ndarray, power: float, damping: float = 0.1) -> np.ndarray:
    """Columns in order of decreasing variance, each divided by (relative variance + `damping`) ** `power`."""
    variances, axes = np.linalg.eigh(deviations.T.astype(float) @ deviations / len(deviations))
    scaled_axes = axes / (variances.clip(0) / variances.mean() + damping) ** power
    return scaled_axes[:, ::-1].astype(np.float32)


def main() -> None:
    arguments = create_parser(__doc__).parse_args()
    image_paths = [path for dataset in _DATASETS for path in find_images(arguments.data_directory / dataset)]
    for name in arguments.profiles:
        if arrays := fit_arrays(BUILT_IN_PROFILES[name].matcher, image_paths):
            np.savez(parameters.get_arrays_path(name), **arrays)  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
