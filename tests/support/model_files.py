"""Small model files that consist of one patch convolution, so that NumPy can compute their expected output."""

import flatbuffers
import numpy as np
import onnx
from onnx import helper, numpy_helper

PATCH_SIZE = 8
WEIGHTS = np.random.default_rng(0).normal(0, 0.05, (32, PATCH_SIZE, PATCH_SIZE, 3)).astype(np.float32)


def compute_expected_embedding(pixels):
    """`pixels` is height × width × channels, and already normalized."""
    height, width, channels = pixels.shape
    patches = pixels.reshape(height // PATCH_SIZE, PATCH_SIZE, width // PATCH_SIZE, PATCH_SIZE, channels)
    vector = np.einsum("aybxc,oyxc->abo", patches, WEIGHTS[..., :channels]).clip(0).mean(axis=(0, 1))
    return vector / np.linalg.norm(vector)


def write_onnx(path, shape=(1, 3, 64, 48), dtype="float32", outputs=("map",), weights=WEIGHTS, extra_inputs=()):
    tensor_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    is_channels_last = shape[-1] in (1, 3)
    weights = weights[..., :1] if shape[-1 if is_channels_last else 1] == 1 else weights
    input_order, output_order = ((0, 3, 1, 2), (0, 2, 3, 1)) if is_channels_last else [range(4)] * 2
    nodes = [
        helper.make_node("Cast", ["image"], ["float_image"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Transpose", ["float_image"], ["planes"], perm=input_order),
        helper.make_node("Conv", ["planes", "weights"], ["sums"], strides=(PATCH_SIZE, PATCH_SIZE)),
        helper.make_node("Relu", ["sums"], ["features"]),
        helper.make_node("Transpose", ["features"], ["map"], perm=output_order),
        helper.make_node("ReduceMean", ["features"], ["pooler_output"], axes=(2, 3), keepdims=0),
        helper.make_node("ReduceMean", ["features"], ["score"], axes=(1, 2, 3), keepdims=0),
        helper.make_node("Reshape", ["features", "flat_shape"], ["columns"]),
        helper.make_node("Transpose", ["columns"], ["tokens"], perm=(0, 2, 1)),
    ]
    graph = helper.make_graph(
        nodes,
        "patches",
        [helper.make_tensor_value_info(name, tensor_type, shape) for name in ("image", *extra_inputs)],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [
            numpy_helper.from_array(weights.transpose(0, 3, 1, 2), "weights"),
            numpy_helper.from_array(np.array([0, 0, -1]), "flat_shape"),
        ],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def write_tflite(path, dtype="float32", has_dynamic_size=False):
    """With an integer `dtype`, the model is fully quantized, for inputs from -1 to 1."""
    from ai_edge_litert import schema_py_generated as schema

    buffers = [schema.BufferT()]

    def build_tensor(name, shape, dtype, scale, zero_point=0, values=None):
        tensor = schema.TensorT(shape=shape, type=getattr(schema.TensorType, dtype.upper()), name=name)
        if dtype != "float32":
            tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
        if values is not None:
            stored_values = values if dtype == "float32" else np.round(values / scale + zero_point)
            tensor.buffer = len(buffers)
            buffers.append(schema.BufferT(data=stored_values.astype(dtype).ravel().view(np.uint8)))
        return tensor

    zero_point = 128 if dtype == "uint8" else 0
    tensors = [
        build_tensor("image", [1, 64, 48, 3], dtype, 1 / 128, zero_point),
        build_tensor("weights", WEIGHTS.shape, dtype, 1 / 512, zero_point, WEIGHTS),
        build_tensor("bias", [32], "float32" if dtype == "float32" else "int32", 1 / 128 / 512, 0, np.zeros(32)),
        build_tensor("map", [1, 8, 6, 32], dtype, 1 / 100, zero_point - 128),
    ]
    if has_dynamic_size:
        tensors[0].shapeSignature = [-1, -1, -1, 3]
    convolution = schema.OperatorT(
        inputs=[0, 1, 2],
        outputs=[3],
        builtinOptionsType=schema.BuiltinOptions.Conv2DOptions,
        builtinOptions=schema.Conv2DOptionsT(
            strideW=PATCH_SIZE, strideH=PATCH_SIZE, fusedActivationFunction=schema.ActivationFunctionType.RELU
        ),
    )
    operator_code = schema.BuiltinOperator.CONV_2D
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=operator_code, builtinCode=operator_code)],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[3], operators=[convolution])],
        buffers=buffers,
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path
