"""MobileNetV4-Conv-Small (Qin and others, 2024), without its classifier. It always runs in float."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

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

_OUTPUT_STRIDE = 32
# By stage, the depthwise convolutions of each inverted bottleneck: before the expansion (start), after it, or both.
_DEPTHWISE_POSITIONS = {
    2: ["both", "mid", "mid", "mid", "mid", "start"],
    3: ["both", "both", "mid", "mid", "mid", "mid"],
}
_BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Convolution:
    name: str
    batch_norm_name: str
    stride: int = 1
    has_relu: bool = True


@dataclass(frozen=True)
class ConvolutionBlock:
    name: str
    convolutions: list[Convolution]
    is_residual: bool = False


def iterate_blocks() -> Iterator[ConvolutionBlock]:
    yield ConvolutionBlock("stem", [Convolution("conv_stem", "bn1", 2)])
    for name, stride in (("0.0", 2), ("0.1", 1), ("1.0", 2), ("1.1", 1)):
        yield _build_plain_block(name, stride)
    for stage, depthwise_positions in _DEPTHWISE_POSITIONS.items():
        for index, depthwise_position in enumerate(depthwise_positions):
            yield _build_bottleneck(f"{stage}.{index}", depthwise_position, is_downsampling=index == 0)
    yield _build_plain_block("4.0", 1)


def _build_plain_block(name: str, stride: int) -> ConvolutionBlock:
    return ConvolutionBlock(name, [Convolution(f"blocks.{name}.conv", f"blocks.{name}.bn1", stride)])


def _build_bottleneck(name: str, depthwise_position: str, *, is_downsampling: bool) -> ConvolutionBlock:
    convolutions: list[Convolution] = []

    def add_convolution(layer: str, stride: int = 1, *, has_relu: bool = True) -> None:
        convolutions.append(Convolution(f"blocks.{name}.{layer}.conv", f"blocks.{name}.{layer}.bn", stride, has_relu))

    if depthwise_position != "mid":
        add_convolution("dw_start", has_relu=False)
    add_convolution("pw_exp")
    if depthwise_position != "start":
        add_convolution("dw_mid", 2 if is_downsampling else 1)
    add_convolution("pw_proj", has_relu=False)
    return ConvolutionBlock(name, convolutions, is_residual=not is_downsampling)


def _preprocess(image: Image, max_patch_count: int) -> dict[str, np.ndarray]:
    # A cell of the last layer spans four patches.
    row_count, column_count = compute_grid_shape(image, max_patch_count // 4)
    pixels = np.array(cv2.split(resize(image, column_count * _OUTPUT_STRIDE, row_count * _OUTPUT_STRIDE)), np.float32)
    pixels -= IMAGENET_MEAN[:, None, None]
    return {"pixels": pixels[None]}


def _convert_checkpoint(get_tensor: TensorGetter) -> NamedTensors:
    """Fold each batch norm into its convolution, and the conversion from BGR and the input scaling into the stem."""
    for block in iterate_blocks():
        for convolution in block.convolutions:
            name, norm_name = convolution.name, convolution.batch_norm_name
            weight = get_tensor(f"{name}.weight")
            if block.name == "stem":
                weight = weight[:, ::-1] / IMAGENET_STD[:, None, None]
            variance = get_tensor(f"{norm_name}.running_var")
            gain = get_tensor(f"{norm_name}.weight") / np.sqrt(variance + _BATCH_NORM_EPSILON)
            yield f"{name}.weight", weight * gain[:, None, None, None]
            yield f"{name}.bias", get_tensor(f"{norm_name}.bias") - gain * get_tensor(f"{norm_name}.running_mean")


SPEC = NetworkSpec(
    name="mobilenetv4-small-1",
    repository="timm/mobilenetv4_conv_small.e2400_r224_in1k",
    revision="331fb803779522b685cf942e15f914fb6741c1eb",
    sha256="7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
    convert_checkpoint=_convert_checkpoint,
    graph_file_names={"int8": "mobilenet.onnx", "float": "mobilenet.onnx"},
    preprocess=_preprocess,
)
