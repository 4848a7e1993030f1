"""A model's float form, run by PyTorch: what `--device cuda` uses."""

import functools
from pathlib import Path

import numpy as np
import torch

from kinesic.core.errors import KinesicError
from kinesic.models.model import Model
from kinesic.models.runner import Outputs
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.tasks.registry import task_type


class TorchRunner:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self.device = device
        self.network = task_type(checkpoint.recipe).network_for(checkpoint.recipe).eval()
        checkpoint.restore(self.network, [])
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> Outputs:
        outputs = self.network.predict(torch.from_numpy(pixels).to(self.device))
        named = zip(self.network.outputs, outputs, strict=True)
        return {name: values.cpu().numpy() for name, values in named}


@functools.lru_cache(maxsize=4)
def float_model(model: Model, file: Path, device: str) -> Model:
    """`model`, which was read from `file`, with the float weights that lie beside that file."""
    if device == "cuda" and not torch.cuda.is_available():
        raise KinesicError("--device cuda needs a GPU and a CUDA build of PyTorch, and finds none")
    if not (weights := file.with_suffix(".safetensors")).is_file():
        raise KinesicError(
            f"--device needs a model's float form, and {file.name} has none beside it"
        )
    checkpoint = Checkpoint.read(weights)
    if checkpoint.recipe.name != model.card.name:
        raise KinesicError(f"{weights} is not the float form of the model beside it")
    # Chunks run side by side, each on one thread.
    torch.set_num_threads(1)
    return model.with_runner(TorchRunner(checkpoint, device))
