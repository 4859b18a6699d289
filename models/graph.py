"""A builder of ONNX graphs whose weights are external data, in the file that `landsight fetch` writes."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

from landsight.features.networks import weights
from landsight.features.networks.spec import NetworkSpec, serialize_tensor

CONTRIB_DOMAIN = "com.microsoft"


class GraphBuilder:
    """Values are referred to by name. The `add_` methods return the names of the values that they create."""

    def __init__(self, spec: NetworkSpec) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self.initializers: dict[str, onnx.TensorProto] = {}
        offset = 0
        with safe_open(weights.download_checkpoint(spec), "np") as checkpoint:
            for name, tensor in spec.convert_checkpoint(checkpoint.get_tensor):
                data_type = helper.np_dtype_to_tensor_dtype(tensor.dtype)
                initializer = onnx.TensorProto(
                    name=name, data_type=data_type, dims=tensor.shape, data_location="EXTERNAL"
                )
                external_data = {"location": spec.weights_file_name, "offset": offset, "length": tensor.nbytes}
                for key, value in external_data.items():
                    initializer.external_data.add(key=key, value=str(value))
                self.initializers[name] = initializer
                offset += len(serialize_tensor(tensor))

    def add_constant(self, values: Any, dtype: type = np.int64) -> str:
        name = f"c{len(self.initializers)}"
        self.initializers[name] = numpy_helper.from_array(np.array(values, dtype), name)
        return name

    def add_node(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        return self.add_multi_output_node(op_type, 1, *inputs, **attributes)[0]

    def add_multi_output_node(self, op_type: str, output_count: int, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [f"v{len(self._nodes)}.{index}" for index in range(output_count)]
        self._nodes.append(helper.make_node(op_type, inputs, outputs, **attributes))
        return outputs

    def serialize_model(self, input_shapes: dict[str, list[int | str]], output_names: list[str]) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in input_shapes.items()
        ]
        outputs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in output_names]
        graph = helper.make_graph(self._nodes, "landsight", inputs, outputs, list(self.initializers.values()))
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
