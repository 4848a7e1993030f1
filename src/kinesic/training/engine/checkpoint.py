"""Weights on disk, as safetensors: loading them runs no code. The recipe travels inside."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from kinesic.core.errors import KinesicError
from kinesic.core.version import check_version
from kinesic.io.atomic import atomic_output
from kinesic.training.engine.migration import from_version_1
from kinesic.training.engine.recipe import Recipe

CHECKPOINT_VERSION = 2
CHECKPOINT_NAME = "checkpoint.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    step: int
    tensors: dict[str, Tensor]

    @classmethod
    def of(
        cls,
        recipe: Recipe,
        step: int,
        network: nn.Module,
        optimisers: list[torch.optim.Optimizer],
        best: dict[str, Tensor] | None = None,
    ) -> "Checkpoint":
        tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
        tensors |= {f"best/{name}": value for name, value in (best or {}).items()}
        for number, optimiser in enumerate(optimisers):
            for weight, state in optimiser.state_dict()["state"].items():
                for name, value in state.items():
                    tensors[f"optimiser{number}/{weight}/{name}"] = value
        return cls(recipe, step, tensors)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """`path` is a safetensors file or the folder of a run."""
        path = path / CHECKPOINT_NAME if path.is_dir() else path
        try:
            with safe_open(path, "pt") as stored:
                header = json.loads((stored.metadata() or {})["kinesic"])
                tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, ValueError, OSError) as error:
            raise KinesicError(f"{path} is not a kinesic checkpoint") from error
        check_version(header["version"], CHECKPOINT_VERSION, path)
        recipe = Recipe.parse(header["recipe"], path)
        if header["version"] == 1:
            tensors = from_version_1(tensors, recipe.network.transformer)
        return cls(recipe, header["step"], tensors)

    def write(self, path: Path, overwrite: bool) -> None:
        header = {
            "version": CHECKPOINT_VERSION,
            "recipe": self.recipe.model_dump(exclude_none=True),
            "step": self.step,
        }
        tensors = {name: value.cpu().contiguous() for name, value in self.tensors.items()}
        with atomic_output(path, overwrite) as partial:
            partial.write_bytes(save(tensors, {"kinesic": json.dumps(header)}))

    def trainable_form(self) -> "Checkpoint":
        """The network alone, in half precision."""
        tensors = {
            f"network/{name}": value.half() if value.is_floating_point() else value
            for name, value in self.part("network").items()
        }
        return Checkpoint(self.recipe, self.step, tensors)

    def part(self, prefix: str) -> dict[str, Tensor]:
        return {
            name.partition("/")[2]: value
            for name, value in self.tensors.items()
            if name.startswith(f"{prefix}/")
        }

    def restore(self, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> None:
        network.load_state_dict(self.part("network"))
        for number, optimiser in enumerate(optimisers):
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            states: dict[int, dict[str, Tensor]] = {}
            for key, value in self.part(f"optimiser{number}").items():
                index, name = key.split("/")
                weight = weights[int(index)]
                # The fused optimiser needs its state laid out in memory as the weight is.
                if value.shape == weight.shape:
                    value = torch.empty_like(weight).copy_(value)
                states.setdefault(int(index), {})[name] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
