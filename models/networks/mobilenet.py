"""The graph of MobileNetV4-Conv-Small."""

from __future__ import annotations

import numpy as np

from landsight.features.networks.mobilenet import iterate_blocks
from landsight.features.networks.precision import Precision
from landsight.features.networks.spec import NetworkSpec
from models.graph import GraphBuilder


def build_graph(spec: NetworkSpec, precision: Precision) -> bytes:
    """The same float graph for every `precision`."""
    builder = GraphBuilder(spec)
    add_node, add_constant = builder.add_node, builder.add_constant
    x, block_outputs = "pixels", {}
    for block in iterate_blocks():
        y = x
        for convolution in block.convolutions:
            weight, bias = f"{convolution.name}.weight", f"{convolution.name}.bias"
            channel_count, channels_per_group, kernel_size, _ = builder.initializers[weight].dims
            group_count = channel_count if channels_per_group == 1 else 1
            strides, pads = [convolution.stride] * 2, [kernel_size // 2] * 4
            y = add_node("Conv", y, weight, bias, strides=strides, pads=pads, group=group_count)
            y = add_node("Relu", y) if convolution.has_relu else y
        x = block_outputs[block.name] = add_node("Add", x, y) if block.is_residual else y
    # Generalized-mean pooling with p = 3 emphasizes the strongest activations.
    mean_cubes = add_node("GlobalAveragePool", add_node("Mul", add_node("Mul", x, x), x))
    vector = add_node("Pow", mean_cubes, add_constant(1 / 3, np.float32))
    # A patch descriptor concatenates the features at stride 16 with the upsampled context at stride 32.
    context = add_node("Resize", block_outputs["3.5"], "", add_constant([1, 1, 2, 2], np.float32), mode="linear")
    feature_map = add_node("Concat", block_outputs["2.5"], context, axis=1)
    patches = add_node("Transpose", add_node("Squeeze", feature_map, add_constant([0])), perm=[1, 2, 0])
    return builder.serialize_model({"pixels": [1, 3, "height", "width"]}, [vector, patches])
