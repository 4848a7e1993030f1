"""A model's float form, run by PyTorch: what `--device cuda` uses."""

import functools
import threading
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from kinesic.core.errors import KinesicError
from kinesic.models.model import Model
from kinesic.train.checkpoint import Checkpoint
from kinesic.train.tasks import task_type

_GPU = threading.Lock()
"""Nothing else may run while a graph is recorded, and a graph has one set of outputs."""


class _Recorded:
    """A CUDA graph for one shape of batch. Launching small layers singly takes most of the time."""

    def __init__(self, predict: Callable[[Tensor], tuple[Tensor, ...]], batch: Tensor) -> None:
        self.batch, self.graph = batch.clone(), torch.cuda.CUDAGraph()
        predict(self.batch)
        with torch.cuda.graph(self.graph):
            self.outputs = predict(self.batch)

    def __call__(self, batch: Tensor) -> tuple[Tensor, ...]:
        self.batch.copy_(batch)
        self.graph.replay()
        return self.outputs


class _FloatModel(Model):
    def __init__(self, like: Model, weights: Path, device: str) -> None:
        stored = Checkpoint.read(weights)
        if stored.recipe.name != like.card.name:
            raise KinesicError(f"{weights} is not the float form of the model beside it")
        self.card, self.checksum, self.device = like.card, like.checksum, device
        self.network = task_type(stored.recipe).network_for(stored.recipe).eval()
        stored.restore(self.network, [])
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._replays = device == "cuda" and self.network.int8 and not self.network.any_size
        self._recorded: dict[int, _Recorded] = {}

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        with _GPU if self.device == "cuda" else nullcontext():
            batch = torch.from_numpy(pixels).to(self.device)
            if self._replays and len(batch) not in self._recorded:
                self._recorded[len(batch)] = _Recorded(self.network.predict, batch)
            predict = self._recorded.get(len(batch), self.network.predict)
            return [values.cpu().numpy() for values in predict(batch)]


@functools.lru_cache(maxsize=4)
def float_model(like: Model, file: Path, device: str) -> Model:
    if device == "cuda" and not torch.cuda.is_available():
        raise KinesicError("--device cuda needs a GPU and a CUDA build of PyTorch, and finds none")
    if not (weights := file.with_suffix(".safetensors")).is_file():
        raise KinesicError(
            f"--device needs a model's float form, and {file.name} has none beside it"
        )
    # Chunks run side by side, each on one thread.
    torch.set_num_threads(1)
    return _FloatModel(like, weights, device)
