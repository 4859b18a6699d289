"""The graph of DINOv2-S."""

from __future__ import annotations

from landsight.features.networks.dinov2 import HEAD_COUNT, HIDDEN_SIZE, LAYER_COUNT, PATCH_SIZE, TRAINING_GRID_SIZE
from landsight.features.networks.precision import Precision
from landsight.features.networks.spec import NetworkSpec
from models.graph import CONTRIB_DOMAIN, GraphBuilder


def build_graph(spec: NetworkSpec, precision: Precision) -> bytes:
    builder = GraphBuilder(spec)
    add_node, add_constant = builder.add_node, builder.add_constant

    def add_linear(x: str, name: str) -> str:
        weight, scale, bias = (f"{name}.{suffix}" for suffix in ("weight", "step", "bias"))
        if precision == "int8":
            return add_node("DynamicQuantizeMatMul", x, weight, scale, "", bias, domain=CONTRIB_DOMAIN)
        return add_node("Add", add_node("MatMul", x, add_node("Mul", add_node("Cast", weight, to=1), scale)), bias)

    def add_normalized_linear(x: str, name: str) -> str:
        return add_linear(add_node("LayerNormalization", x, f"{name}.gain", epsilon=1e-6), name)

    def slice_tokens(x: str, start: int, end: int) -> str:
        return add_node("Slice", x, add_constant([start]), add_constant([end]), add_constant([1]))

    row_positions = add_node(
        "Reshape", add_node("MatMul", "row_mix", "positions"), add_constant([0, TRAINING_GRID_SIZE, HIDDEN_SIZE])
    )
    patch_embeddings = add_node(
        "Add", add_node("MatMul", "patches", "patch.weight"), add_node("MatMul", "column_mix", row_positions)
    )
    x = add_node("Concat", "class", add_node("Reshape", patch_embeddings, add_constant([1, -1, HIDDEN_SIZE])), axis=1)
    for layer in range(LAYER_COUNT):
        projections = add_normalized_linear(x, f"{layer}.qkv")
        query, key, value = builder.add_multi_output_node("Split", 3, projections, axis=2, num_outputs=3)
        if layer == LAYER_COUNT - 1:
            # This layer's values are better patch descriptors than its output, so only the class token is computed.
            query, x = slice_tokens(query, 0, 1), slice_tokens(x, 0, 1)
        attention = add_node("MultiHeadAttention", query, key, value, num_heads=HEAD_COUNT, domain=CONTRIB_DOMAIN)
        x = add_node("Add", x, add_linear(attention, f"{layer}.mix"))
        hidden = add_node("Gelu", add_normalized_linear(x, f"{layer}.widen"), domain=CONTRIB_DOMAIN)
        x = add_node("Add", x, add_linear(hidden, f"{layer}.narrow"))
    vector = add_node("LayerNormalization", x, "final.gain", "final.bias", epsilon=1e-6)
    patches = add_node("Reshape", slice_tokens(value, 1, 2**31), add_node("Shape", patch_embeddings))
    input_shapes: dict[str, list[int | str]] = {
        "patches": ["rows", "columns", 3 * PATCH_SIZE**2],
        "row_mix": ["rows", TRAINING_GRID_SIZE],
        "column_mix": ["columns", TRAINING_GRID_SIZE],
    }
    return builder.serialize_model(input_shapes, [vector, patches])
