"""The only module that imports onnxruntime, so that its telemetry is always disabled."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeAlias

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library loads; disable_telemetry_events() alone is too late.

import onnxruntime

from landsight.features.networks.threads import count_inference_threads

Session: TypeAlias = onnxruntime.InferenceSession
_LOG_SEVERITY_ERROR = 3

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(_LOG_SEVERITY_ERROR)


def open_session(graph: Path | bytes, weights_directory: Path | None = None) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = count_inference_threads()
    # Spin-waiting between frames would keep every core busy on a device that is mostly idle.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # Input shapes vary, and a memory plan would be cached for each.
    if weights_directory:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(weights_directory))
    return Session(graph, options, providers=["CPUExecutionProvider"])
