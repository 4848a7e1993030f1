"""The one training loop. A batch depends only on the seed and its step, so resuming is exact."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from kinesic.core.errors import KinesicError
from kinesic.training.engine.batches import batches
from kinesic.training.engine.checkpoint import CHECKPOINT_NAME, Checkpoint
from kinesic.training.engine.optimiser import optimisers_for, rate_at
from kinesic.training.engine.ranks import Rank
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Network, Task
from kinesic.training.engine.warm_start import take_weights
from kinesic.training.networks.pretrained import Pretrained
from kinesic.training.tasks.registry import task_for

_ALONE = Rank()


@dataclass(frozen=True)
class Report:
    step: int
    loss: float
    figures: dict[str, float] | None
    """On held-out examples, at checkpoints."""


def train(
    recipe: Recipe,
    data: Path,
    run: Path,
    *,
    start_from: Path | None = None,
    workers: int = 0,
    compiled: bool = False,
    check_examples: int = 1024,
    rank: Rank = _ALONE,
) -> Iterator[Report]:
    """Train into the folder `run`, going on from its checkpoint if it has one."""
    saved = Checkpoint.read(run) if (run / CHECKPOINT_NAME).exists() else None
    if saved and saved.recipe != recipe:
        raise KinesicError(f"{run} holds a run of a different recipe: choose another folder")
    if saved and saved.step == recipe.schedule.steps:
        return
    task, schedule = task_for(recipe, data), recipe.schedule
    device, precision = _hardware()
    torch.manual_seed(recipe.seed)
    network = task.network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = optimisers_for(network, schedule, precision)

    def locate(name: str) -> Path:
        return beside if (beside := run.parent / name).exists() else data / name

    if saved:
        saved.restore(network, optimisers)
    elif start_from := start_from or (locate(recipe.start_from) if recipe.start_from else None):
        take_weights(network, start_from, lambda: _sample_pixels(task, device))
    else:
        for layer in network.modules():
            if isinstance(layer, Pretrained):
                layer.load_pretrained(data)
    run.mkdir(parents=True, exist_ok=True)

    def loss_of(batch: Batch) -> Tensor:
        with torch.autocast(device.type, precision, enabled=precision != torch.float32):
            raw = network(batch["pixels"])
        return network.loss(raw, batch)

    evaluate: Callable[[Batch], Tensor] = torch.compile(loss_of) if compiled else loss_of
    best = saved.part("best") if saved else {}
    steps = range(saved.step if saved else 0, schedule.steps)
    teacher = task.teacher(locate, device, precision)
    checks = check_examples and rank.number == 0
    examples = task.batch([], check_examples, held_out=True) if checks else None
    task.mine(locate)
    stream = batches(task, steps, teacher=teacher, rank=rank, workers=workers, device=device)
    for step, batch in zip(steps, stream, strict=True):
        network.train(not schedule.keep_statistics)
        if optimisers:
            loss = evaluate(batch)
            network.zero_grad()
            loss.backward()
        else:
            loss = _solved(network, batch, step)
        rank.average(network, loss)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate_at(step, schedule) * group.get("rate_scale", 1.0)
            optimiser.step()
        if not loss.isfinite():
            raise KinesicError(f"the loss is not finite at step {step}: lower the recipe's rate")
        done, figures = step + 1, None
        if rank.number == 0 and (done % schedule.checkpoint_every == 0 or done == schedule.steps):
            if examples:
                figures = task.figures(predictions(network, examples["pixels"]), examples)
            if figures and schedule.early_stopping:
                best = _better(best, network, figures)
            if best and done == schedule.steps:
                network.load_state_dict({name: best[name] for name in network.state_dict()})
                best = {}
            checkpoint = Checkpoint.of(recipe, done, network, optimisers, best)
            checkpoint.write(run / CHECKPOINT_NAME, True)
        yield Report(done, loss.item(), figures)


def _sample_pixels(task: Task, device: torch.device) -> Tensor:
    return torch.from_numpy(task.batch([0, 0], 96)["pixels"]).to(device)


@torch.no_grad()
def _solved(network: Network, batch: Batch, step: int) -> Tensor:
    raw = network(batch["pixels"])
    network.solve(raw, batch, step)
    return network.loss(raw, batch)


def _better(
    best: dict[str, Tensor], network: Network, figures: dict[str, float]
) -> dict[str, Tensor]:
    """The weights with the highest mean figure so far, and that as their "score"."""
    score = torch.tensor(list(figures.values())).mean()
    if best and score < best["score"]:
        return best
    return {name: value.clone() for name, value in network.state_dict().items()} | {"score": score}


@torch.no_grad()
def predictions(network: Network, pixels: np.ndarray) -> list[np.ndarray]:
    device = next(iter(network.state_dict().values())).device
    network.eval()
    parts = [network.predict(part.to(device)) for part in torch.from_numpy(pixels).split(32)]
    return [torch.cat(output).cpu().numpy() for output in zip(*parts, strict=True)]


def _hardware() -> tuple[torch.device, torch.dtype]:
    if torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    native = torch.cpu._is_avx512_bf16_supported()
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32
