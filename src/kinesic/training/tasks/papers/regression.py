"""What the papers' networks share: a trunk, one last layer, and ridge regression for it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.recipe import Recipe, Regression
from kinesic.training.engine.task import Batch, Network
from kinesic.training.networks.pretrained import ResNet18
from kinesic.training.tasks.papers.classic_layers import BYTES_A_UNIT, ClassicTrunk

IMAGENET_MEAN = (124.0, 116.0, 104.0)


class _NoFeatures(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return pixels[:, :1, 0, 0] * 0


def regression_of(recipe: Recipe) -> Regression:
    assert recipe.regression is not None
    return recipe.regression


class RegressionNetwork(Network):
    int8 = False
    zero: Tensor
    moments: Tensor

    def __init__(self, recipe: Recipe, zero: list[float], gain: float, answers: int) -> None:
        """It reads (byte - zero) * gain, with a zero for each channel."""
        super().__init__()
        self.shape, self.gain = regression_of(recipe), gain / BYTES_A_UNIT
        self.ridge = recipe.schedule.weight_decay
        self.trunk, features = _trunk(self.shape, len(zero), self.shape.resize or recipe.pixels)
        self.trunk.requires_grad_(not self.shape.frozen)
        self.last = nn.Linear(features, answers)
        nn.init.normal_(self.last.weight, std=0.05 / features**0.5)
        nn.init.zeros_(self.last.bias)
        self.register_buffer("zero", torch.tensor(zero)[:, None, None], persistent=False)
        if recipe.schedule.optimiser == "solve":
            self.register_buffer("moments", torch.zeros(features + 1, features + 1 + answers))

    def train(self, mode: bool = True) -> "RegressionNetwork":
        super().train(mode)
        self.trunk.train(mode and not self.shape.frozen)
        return self

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        values = (pixels.permute(0, 3, 1, 2).float() - self.zero) * self.gain
        if self.shape.resize:
            values = functional.interpolate(values, self.shape.resize, mode="bilinear")
        return (self.trunk(values),)

    def answers(self, raw: tuple[Tensor, ...]) -> Tensor:
        return self.last(raw[0].float())

    def wanted(self, batch: Batch) -> Tensor:
        """What the last layer should answer, NaN where there is no label."""
        raise NotImplementedError

    def solve(self, raw: tuple[Tensor, ...], batch: Batch, step: int) -> None:
        """Ridge regression on every fully labelled example so far."""
        rows = torch.cat([functional.pad(raw[0].float(), (0, 1), value=1), self.wanted(batch)], 1)
        rows, inputs = rows[rows.isfinite().all(dim=1)], len(self.moments)
        self.moments.lerp_(rows[:, :inputs].T @ rows / len(raw[0]), 1 / (step + 1))
        pull = self.moments.new_tensor([self.ridge] * (inputs - 1) + [0]) + 1e-9
        gram, products = self.moments.double().tensor_split([inputs], dim=1)
        weights = torch.linalg.solve(gram + pull.diag(), products).T
        self.last.weight.copy_(weights[:, :-1])
        self.last.bias.copy_(weights[:, -1])


def _trunk(shape: Regression, channels: int, side: int) -> tuple[nn.Module, int]:
    if shape.layers == "forest":
        raise KinesicError("a forest finds only the centres of heads")
    if shape.layers == "none":
        return _NoFeatures(), 1
    if shape.pretrained and channels != 3:
        raise KinesicError("a pretrained trunk reads three channels: one frame, or depth alone")
    if shape.layers == "resnet-18":
        return ResNet18(shape.pretrained), ResNet18.features
    return ClassicTrunk(shape, channels, side), shape.hidden
