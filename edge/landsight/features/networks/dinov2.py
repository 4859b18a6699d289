"""DINOv2-S (Oquab and others, 2023), with its matrix products in int8."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from landsight.features.networks.spec import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    NamedTensors,
    NetworkSpec,
    TensorGetter,
    compute_grid_shape,
)
from landsight.frames.image import Image, resize

LAYER_COUNT = 12
HEAD_COUNT = 6
HIDDEN_SIZE = 384
PATCH_SIZE = 14
TRAINING_GRID_SIZE = 37
# Seven bits: with eight, x86 processors without VNNI saturate their 16-bit sums, and their results differ from ARM's.
_MAX_QUANTIZED_WEIGHT = 63


def _preprocess(image: Image, max_patch_count: int) -> dict[str, np.ndarray]:
    row_count, column_count = compute_grid_shape(image, max_patch_count)
    resized = resize(image, column_count * PATCH_SIZE, row_count * PATCH_SIZE)
    patches = resized.reshape(row_count, PATCH_SIZE, column_count, PATCH_SIZE * 3).transpose(0, 2, 1, 3)
    return {
        "patches": patches.astype(np.float32, order="C").reshape(row_count, column_count, -1),
        "row_mix": _build_interpolation_matrix(row_count),
        "column_mix": _build_interpolation_matrix(column_count),
    }


@cache
def _build_interpolation_matrix(position_count: int) -> np.ndarray:
    """Bicubic weights that resample one axis of the position embeddings to `position_count` positions."""
    identity = np.eye(TRAINING_GRID_SIZE, dtype=np.float32)
    return cv2.resize(identity, (TRAINING_GRID_SIZE, position_count), interpolation=cv2.INTER_CUBIC)


def _convert_checkpoint(get_tensor: TensorGetter) -> NamedTensors:
    """In the yielded names, `mix` is the attention's output projection, and `widen` and `narrow` are the MLP."""

    def get_weight_and_bias(name: str) -> tuple[np.ndarray, np.ndarray]:
        return get_tensor(f"{name}.weight"), get_tensor(f"{name}.bias")

    # The conversion from BGR and the input normalization are folded into the patch and position embeddings.
    weight, bias = get_weight_and_bias("embeddings.patch_embeddings.projection")
    weight = weight[:, ::-1].transpose(0, 2, 3, 1) / IMAGENET_STD
    positions = get_tensor("embeddings.position_embeddings")[0]
    yield "patch.weight", weight.reshape(HIDDEN_SIZE, -1).T
    yield "positions", (positions[1:] + bias - (weight * IMAGENET_MEAN).sum((1, 2, 3))).reshape(TRAINING_GRID_SIZE, -1)
    yield "class", get_tensor("embeddings.cls_token") + positions[0]
    for layer in range(LAYER_COUNT):
        prefix = f"encoder.layer.{layer}"
        projections = [
            get_weight_and_bias(f"{prefix}.attention.attention.{name}") for name in ("query", "key", "value")
        ]
        weight, bias = (np.concatenate(tensors) for tensors in zip(*projections, strict=True))
        yield from _fold_layer_norm(f"{layer}.qkv", *get_weight_and_bias(f"{prefix}.norm1"), weight, bias)
        yield from _fold_layer_scale(
            f"{layer}.mix",
            *get_weight_and_bias(f"{prefix}.attention.output.dense"),
            get_tensor(f"{prefix}.layer_scale1.lambda1"),
        )
        yield from _fold_layer_norm(
            f"{layer}.widen", *get_weight_and_bias(f"{prefix}.norm2"), *get_weight_and_bias(f"{prefix}.mlp.fc1")
        )
        yield from _fold_layer_scale(
            f"{layer}.narrow", *get_weight_and_bias(f"{prefix}.mlp.fc2"), get_tensor(f"{prefix}.layer_scale2.lambda1")
        )
    yield from zip(("final.gain", "final.bias"), get_weight_and_bias("layernorm"), strict=True)


def _fold_layer_norm(
    name: str, norm_gain: np.ndarray, norm_bias: np.ndarray, weight: np.ndarray, bias: np.ndarray
) -> NamedTensors:
    # Only the square root of the gain is folded, so that neither the weights nor the activations hold all the outliers.
    folded_gain = np.sqrt(np.abs(norm_gain)) + np.float32(1e-6)
    yield f"{name}.gain", norm_gain / folded_gain
    yield from _quantize_linear_layer(name, weight * folded_gain, bias + (weight * norm_bias).sum(1))


def _fold_layer_scale(name: str, weight: np.ndarray, bias: np.ndarray, layer_scale: np.ndarray) -> NamedTensors:
    return _quantize_linear_layer(name, weight * layer_scale[:, None], bias * layer_scale)


def _quantize_linear_layer(name: str, weight: np.ndarray, bias: np.ndarray) -> NamedTensors:
    scale = np.abs(weight).max(1) / np.float32(_MAX_QUANTIZED_WEIGHT) + np.float32(1e-12)
    yield f"{name}.weight", np.rint(weight.T / scale).astype(np.int8)
    yield f"{name}.step", scale
    yield f"{name}.bias", bias


SPEC = NetworkSpec(
    name="dinov2-small-1",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    convert_checkpoint=_convert_checkpoint,
    graph_file_names={"int8": "dinov2-int8.onnx", "float": "dinov2-float.onnx"},
    preprocess=_preprocess,
)
