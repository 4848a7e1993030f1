"""The only place that imports ONNX Runtime, which reports to its maker unless told not to."""

import functools
import os
from types import ModuleType
from typing import Any

import numpy as np

from kinesic.models.runner import INPUT_NAME, Outputs

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@functools.cache
def onnx_runtime() -> ModuleType:
    """Imported when the first model opens, which saved tracks never need."""
    import onnxruntime

    # For a program that imported it before us, when the variable comes too late.
    onnxruntime.disable_telemetry_events()
    return onnxruntime


class OnnxRunner:
    """Uses one thread a call: chunks run side by side instead, which keeps results the same."""

    def __init__(self, graph: bytes) -> None:
        onnxruntime = onnx_runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False
        providers = ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(graph, options, providers=providers)
        self._graph = graph
        self._names = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __reduce__(self) -> tuple[Any, ...]:
        return onnx_runner, (self._graph,)

    def __call__(self, pixels: np.ndarray) -> Outputs:
        values = self._session.run(self._names, {INPUT_NAME: pixels})
        return dict(zip(self._names, values, strict=True))


@functools.lru_cache(maxsize=12)
def onnx_runner(graph: bytes) -> OnnxRunner:
    """Cached, since a cluster's worker unpickles the same models for every task."""
    return OnnxRunner(graph)
