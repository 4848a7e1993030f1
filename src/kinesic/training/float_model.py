"""A model's float form, run by PyTorch: what `--device cuda` uses."""

import functools
from pathlib import Path

import numpy as np
import torch

from kinesic.core.errors import KinesicError
from kinesic.models.model import Model
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.tasks.registry import task_type


class _FloatModel(Model):
    def __init__(self, like: Model, weights: Path, device: str) -> None:
        stored = Checkpoint.read(weights)
        if stored.recipe.name != like.card.name:
            raise KinesicError(f"{weights} is not the float form of the model beside it")
        self.card, self.checksum, self.device = like.card, like.checksum, device
        self.network = task_type(stored.recipe).network_for(stored.recipe).eval()
        stored.restore(self.network, [])
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        outputs = self.network.predict(torch.from_numpy(pixels).to(self.device))
        return [values.cpu().numpy() for values in outputs]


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
