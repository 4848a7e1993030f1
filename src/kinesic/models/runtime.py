"""The only place that imports ONNX Runtime, which reports to its maker unless told not to."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# For a program that imported it before us, when the variable comes too late.
onnxruntime.disable_telemetry_events()


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """One thread a call: chunks run side by side instead, which keeps results the same."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
