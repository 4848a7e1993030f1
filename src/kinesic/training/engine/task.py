"""What the one trainer needs to know about a kind of network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from kinesic.training.engine.recipe import Recipe

Example = dict[str, np.ndarray]
"""The input as "pixels", and the targets."""
Batch = dict[str, Tensor]
Teacher = Callable[[Tensor], Batch]
"""Gives further targets for a batch's pixels."""
Locate = Callable[[str], Path]
"""Finds a run or a model that a recipe names."""


def no_teacher(pixels: Tensor) -> Batch:
    return {}


class Network(nn.Module, ABC):
    """`forward` gives what the loss needs; `predict` gives what the exported file does."""

    outputs: ClassVar[tuple[str, ...]]
    any_size: ClassVar[bool] = False
    int8: bool = True
    has_outliers: bool = False
    """A few activations are far larger than the rest, and are best clipped in int8."""

    @abstractmethod
    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]: ...

    @abstractmethod
    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor: ...

    def solve(self, raw: tuple[Tensor, ...], batch: Batch, step: int) -> None:
        """Learn from a batch without gradients, for those that can."""
        raise NotImplementedError


class Task(ABC):
    skeleton: ClassVar[tuple[str, ...]] = ()

    def __init__(self, recipe: Recipe, data: Path) -> None:
        self.recipe = recipe

    @staticmethod
    @abstractmethod
    def network_for(recipe: Recipe) -> Network: ...

    def network(self) -> Network:
        """One that is ready to be trained."""
        return self.network_for(self.recipe)

    def teacher(self, locate: Locate, device: torch.device, precision: torch.dtype) -> Teacher:
        return no_teacher

    def mine(self, locate: Locate) -> None:  # noqa: B027
        """Find the mistakes of the recipe's `[mining]` models, to show them more often."""

    def varied(self, batch: Batch) -> Batch:
        """A batch of reused examples, changed on the device."""
        return batch

    def load_all(self) -> None:  # noqa: B027
        """Read now what every worker would otherwise read for itself."""

    @abstractmethod
    def preprocessing(self) -> dict[str, Any]:
        """What the tracker must know to feed the network, for its card."""

    @abstractmethod
    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        """A random example that depends on nothing but `rng`."""

    @abstractmethod
    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        """Shares of examples that came out right, in percent."""

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        """For the card, from held-out examples."""
        return {}

    def batch(
        self, seed: list[int], size: int, held_out: bool = False, part: slice = np.s_[:]
    ) -> Example:
        """Each example has a seed of its own, so that a part of a batch can be made alone."""
        seeds = ([self.recipe.seed, held_out, at, *seed] for at in range(size)[part])
        examples = [self.example(np.random.default_rng(own), held_out) for own in seeds]
        return {key: np.stack([example[key] for example in examples]) for key in examples[0]}
