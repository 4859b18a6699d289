"""One interface to a custom model, implemented with onnxruntime and with LiteRT."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from landsight.errors import import_extra
from landsight.features.networks.threads import count_inference_threads


@dataclass(frozen=True)
class TensorInfo:
    name: str
    shape: tuple[int | None, ...]
    """None for a dynamic dimension."""
    dtype: str


class InferenceBackend(Protocol):
    inputs: list[TensorInfo]
    output_names: list[str]

    def run_model(self, batch: np.ndarray, output_index: int) -> np.ndarray:
        """The dequantized values of one output. Thread-safe."""


class OnnxBackend:
    def __init__(self, path: Path) -> None:
        from landsight.features.networks.onnx_session import open_session

        self._session: Any = open_session(path)
        self.inputs = [
            TensorInfo(
                tensor.name,
                tuple(size if isinstance(size, int) else None for size in tensor.shape),
                tensor.type.replace("(float)", "(float32)").removeprefix("tensor(").removesuffix(")"),
            )
            for tensor in self._session.get_inputs()
        ]
        self.output_names = [tensor.name for tensor in self._session.get_outputs()]

    def run_model(self, batch: np.ndarray, output_index: int) -> np.ndarray:
        outputs = self._session.run([self.output_names[output_index]], {self.inputs[0].name: batch})
        return np.asarray(outputs[0], np.float32)


class LiteRtBackend:
    def __init__(self, path: Path) -> None:
        has_only_tflite_runtime = not find_spec("ai_edge_litert") and find_spec("tflite_runtime")
        package = "tflite_runtime" if has_only_tflite_runtime else "ai_edge_litert"
        runtime = import_extra(f"{package}.interpreter", "litert")
        self._interpreter = runtime.Interpreter(model_path=str(path), num_threads=count_inference_threads())
        self._lock = threading.Lock()
        self._allocated_shape: tuple[int, ...] = ()
        input_details = self._interpreter.get_input_details()
        self._output_details = self._interpreter.get_output_details()
        self._input_index = input_details[0]["index"]
        self.inputs = [
            TensorInfo(
                tensor["name"],
                tuple(int(size) if size > 0 else None for size in tensor["shape_signature"]),
                np.dtype(tensor["dtype"]).name,
            )
            for tensor in input_details
        ]
        self.output_names = [tensor["name"] for tensor in self._output_details]

    def run_model(self, batch: np.ndarray, output_index: int) -> np.ndarray:
        output = self._output_details[output_index]
        with self._lock:
            if batch.shape != self._allocated_shape:
                self._interpreter.resize_tensor_input(self._input_index, batch.shape)
                self._interpreter.allocate_tensors()
                self._allocated_shape = batch.shape
            self._interpreter.set_tensor(self._input_index, batch)
            self._interpreter.invoke()
            values = self._interpreter.get_tensor(output["index"]).astype(np.float32)
        scale, zero_point = output["quantization"]
        return (values - zero_point) * scale if scale else values
