"""What `--device` puts behind a model."""

import functools
from typing import Any

import torch

from kinesic.core.errors import KinesicError
from kinesic.models.batching import BatchingRunner
from kinesic.training.devices.graph import TorchGraph


class DeviceRunner(BatchingRunner):
    def __init__(self, graph: bytes, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise KinesicError(
                "--device cuda needs a GPU and a CUDA build of PyTorch, and finds none"
            )
        super().__init__(TorchGraph(graph, device))
        self._arguments = graph, device

    def __reduce__(self) -> tuple[Any, ...]:
        return device_runner, self._arguments


@functools.lru_cache(maxsize=12)
def device_runner(graph: bytes, device: str) -> DeviceRunner:
    """Cached, so that all the chunks of a process share each model's queue."""
    return DeviceRunner(graph, device)
