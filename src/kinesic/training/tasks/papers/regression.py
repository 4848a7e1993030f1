"""What the papers' networks share: a trunk, one last layer, and ridge regression for it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.recipe import Recipe, Regression
from kinesic.training.engine.task import Batch, Network
from kinesic.training.networks.pretrained import ResNet18
from kinesic.training.tasks.papers.classic_layers import INPUT_SCALE, ClassicTrunk

IMAGENET_MEAN = (124.0, 116.0, 104.0)


class _NoFeatures(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return pixels[:, :1, 0, 0] * 0


def config_of(recipe: Recipe) -> Regression:
    """The recipe's `[regression]` table."""
    assert recipe.regression is not None
    return recipe.regression


class RegressionNetwork(Network):
    """A trunk and one linear layer. `forward` gives the trunk's features."""

    int8 = False
    input_mean: Tensor
    moments: Tensor

    def __init__(self, recipe: Recipe, mean: list[float], gain: float, outputs: int) -> None:
        """The trunk reads (byte - mean) * gain / INPUT_SCALE, with one mean for each channel."""
        super().__init__()
        self.config, self.gain = config_of(recipe), gain / INPUT_SCALE
        self.ridge = recipe.schedule.weight_decay
        self.trunk, features = _trunk(self.config, len(mean), self.config.resize or recipe.pixels)
        self.trunk.requires_grad_(not self.config.frozen)
        self.last = nn.Linear(features, outputs)
        nn.init.normal_(self.last.weight, std=0.05 / features**0.5)
        nn.init.zeros_(self.last.bias)
        self.register_buffer("input_mean", torch.tensor(mean)[:, None, None], persistent=False)
        if recipe.schedule.optimiser == "solve":
            self.register_buffer("moments", torch.zeros(features + 1, features + 1 + outputs))

    def train(self, mode: bool = True) -> "RegressionNetwork":
        super().train(mode)
        self.trunk.train(mode and not self.config.frozen)
        return self

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        values = (pixels.permute(0, 3, 1, 2).float() - self.input_mean) * self.gain
        if self.config.resize:
            values = functional.interpolate(values, self.config.resize, mode="bilinear")
        return (self.trunk(values),)

    def last_layer(self, raw: tuple[Tensor, ...]) -> Tensor:
        """(batch, outputs), always in float32."""
        return self.last(raw[0].float())

    def targets(self, batch: Batch) -> Tensor:
        """What the last layer should give: (batch, outputs), NaN where there is no label."""
        raise NotImplementedError

    def solve(self, raw: tuple[Tensor, ...], batch: Batch, step: int) -> None:
        """Add a batch to the running moments, and solve the ridge regression on all so far."""
        rows = torch.cat([functional.pad(raw[0].float(), (0, 1), value=1), self.targets(batch)], 1)
        rows, inputs = rows[rows.isfinite().all(dim=1)], len(self.moments)
        self.moments.lerp_(rows[:, :inputs].T @ rows / len(raw[0]), 1 / (step + 1))
        # The bias, which is the last input, has no penalty.
        penalty = self.moments.new_tensor([self.ridge] * (inputs - 1) + [0]) + 1e-9
        gram, products = self.moments.double().tensor_split([inputs], dim=1)
        weights = torch.linalg.solve(gram + penalty.diag(), products).T
        self.last.weight.copy_(weights[:, :-1])
        self.last.bias.copy_(weights[:, -1])


def _trunk(config: Regression, channels: int, side: int) -> tuple[nn.Module, int]:
    if config.layers == "forest":
        raise KinesicError("a forest finds only the centres of heads")
    if config.layers == "none":
        return _NoFeatures(), 1
    if config.pretrained and channels != 3:
        raise KinesicError("a pretrained trunk reads three channels: one frame, or depth alone")
    if config.layers == "resnet-18":
        return ResNet18(config.pretrained), ResNet18.features
    return ClassicTrunk(config, channels, side), config.hidden
