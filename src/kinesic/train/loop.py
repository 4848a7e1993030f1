"""The one training loop. A batch depends only on the seed and its step, so resuming is exact."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from kinesic.core.errors import KinesicError
from kinesic.train.checkpoint import CHECKPOINT_NAME, Checkpoint
from kinesic.train.optimiser import optimisers_for, rate_at
from kinesic.train.recipe import Recipe
from kinesic.train.task import Batch, Example, Network, Task
from kinesic.train.tasks import task_for

CHECK_EXAMPLES = 1024


@dataclass(frozen=True)
class Report:
    step: int
    loss: float
    figures: dict[str, float] | None
    """On held-out examples, at checkpoints."""


class _Batches(Dataset[Example]):
    def __init__(self, task: Task) -> None:
        self.task = task

    def __getitem__(self, step: int) -> Example:
        return self.task.batch([step], self.task.recipe.schedule.batch)


def train(
    recipe: Recipe,
    data: Path,
    run: Path,
    *,
    start_from: Path | None = None,
    workers: int = 0,
    compiled: bool = False,
) -> Iterator[Report]:
    """Train into the folder `run`, going on from its checkpoint if it has one."""
    saved = Checkpoint.read(run) if (run / CHECKPOINT_NAME).exists() else None
    if saved and saved.recipe != recipe:
        raise KinesicError(f"{run} holds a run of a different recipe: choose another folder")
    task, schedule = task_for(recipe, data), recipe.schedule
    device, precision = _hardware()
    torch.manual_seed(recipe.seed)
    network = task.network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = optimisers_for(network, schedule, precision)
    if saved:
        saved.restore(network, optimisers)
    elif start_from:
        _take_matching_weights(network, start_from)
    run.mkdir(parents=True, exist_ok=True)

    def loss_of(batch: Batch) -> Tensor:
        with torch.autocast(device.type, precision, enabled=precision != torch.float32):
            raw = network(batch["pixels"])
        return network.loss(raw, batch)

    evaluate: Callable[[Batch], Tensor] = torch.compile(loss_of) if compiled else loss_of
    steps = range(saved.step if saved else 0, schedule.steps)
    batches = DataLoader(_Batches(task), batch_size=None, sampler=steps, num_workers=workers)
    for step, batch in zip(steps, batches, strict=True):
        loss = evaluate({name: value.to(device) for name, value in batch.items()})
        if not loss.isfinite():
            raise KinesicError(f"the loss is not finite at step {step}: lower the recipe's rate")
        network.zero_grad()
        loss.backward()
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate_at(step, schedule)
            optimiser.step()
        done, figures = step + 1, None
        if done % schedule.checkpoint_every == 0 or done == schedule.steps:
            Checkpoint.of(recipe, done, network, optimisers).write(run / CHECKPOINT_NAME, True)
            examples = task.batch([], CHECK_EXAMPLES, held_out=True)
            figures = task.figures(predictions(network, examples["pixels"]), examples)
        yield Report(done, loss.item(), figures)


@torch.no_grad()
def predictions(network: Network, pixels: np.ndarray) -> list[np.ndarray]:
    was_training, device = network.training, next(network.parameters()).device
    network.eval()
    parts = [network.predict(part.to(device)) for part in torch.from_numpy(pixels).split(32)]
    network.train(was_training)
    return [torch.cat(output).cpu().numpy() for output in zip(*parts, strict=True)]


def _hardware() -> tuple[torch.device, torch.dtype]:
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    native = torch.cpu._is_avx512_bf16_supported()
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


def _take_matching_weights(network: Network, path: Path) -> None:
    own = network.state_dict()
    matching = {
        name: value
        for name, value in Checkpoint.read(path).part("network").items()
        if name in own and own[name].shape == value.shape
    }
    if not any(value.ndim == 4 for value in matching.values()):
        raise KinesicError(f"no layer of {path} fits the recipe's network")
    network.load_state_dict(matching, strict=False)
