"""The papers' networks up to their last layer: CNN-S, CNN-M, and AlexNet whole or cut short."""

import math
from collections import OrderedDict
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.recipe import Regression
from kinesic.training.networks.pretrained import Pretrained

INPUT_SCALE = 64
"""The papers feed bytes less their mean. We divide those by this, to suit He initialisation."""
_REFERENCE_FEATURES = 128


@dataclass(frozen=True)
class _Convolution:
    channels: int
    kernel: int
    stride: int = 1
    padding: int = 0
    groups: int = 1
    pool: tuple[int, int] | None = None
    """The kernel and stride of the max pooling that follows."""
    norm: Literal["before", "after"] | None = None
    """Where local response normalisation stands, relative to the pooling."""


_CNN_END = (_Convolution(512, 3, padding=1),) * 2
_ALEXNET_START = (
    _Convolution(96, 11, 4, pool=(3, 2), norm="after"),
    _Convolution(256, 5, padding=2, groups=2, pool=(3, 2), norm="after"),
)
_SANDWICHES = (
    *_ALEXNET_START,
    _Convolution(384, 3, padding=1, pool=(3, 2), norm="after"),
    _Convolution(384, 3, padding=1, groups=2, pool=(3, 2), norm="after"),
)
_LAYERS = {
    "cnn-s": (
        _Convolution(96, 7, 2, pool=(3, 3), norm="before"),
        _Convolution(256, 5, pool=(2, 2)),
        *_CNN_END,
        _Convolution(512, 3, padding=1, pool=(3, 3)),
    ),
    "cnn-m": (
        _Convolution(96, 7, 2, pool=(3, 2), norm="before"),
        _Convolution(256, 5, 2, 1, pool=(3, 2), norm="before"),
        *_CNN_END,
        _Convolution(512, 3, padding=1, pool=(3, 2)),
    ),
    "alexnet": (
        *_ALEXNET_START,
        _Convolution(384, 3, padding=1),
        _Convolution(384, 3, padding=1, groups=2),
        _Convolution(256, 3, padding=1, groups=2, pool=(3, 2)),
    ),
}


class ResponseNorm(nn.Module):
    """Caffe's local response normalisation over five channels, as a convolution for speed."""

    band: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        near = (torch.arange(channels)[:, None] - torch.arange(channels)).abs() <= 2
        band = near * (1e-4 * INPUT_SCALE**2 / 5)
        self.register_buffer("band", band[..., None, None], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        root = (1 + functional.conv2d(features * features, self.band)).rsqrt()
        return features * root * root.sqrt()


class ClassicTrunk(Pretrained):
    """From (batch, channels, side, side) to (batch, hidden). Layers have Caffe's names."""

    def __init__(self, config: Regression, channels: int, side: int) -> None:
        super().__init__(config.pretrained)
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        plan = _SANDWICHES[: config.sandwiches] if config.sandwiches else _LAYERS[config.layers]
        for number, layer in enumerate(plan, 1):
            outputs = 8 * math.ceil(layer.channels * config.width / 8)
            layers[f"conv{number}"] = nn.Conv2d(
                channels, outputs, layer.kernel, layer.stride, layer.padding, groups=layer.groups
            )
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            channels, side = outputs, (side + 2 * layer.padding - layer.kernel) // layer.stride + 1
            if layer.norm == "before":
                layers[f"norm{number}"] = ResponseNorm(channels)
            if layer.pool:
                kernel, stride = layer.pool
                layers[f"pool{number}"] = nn.MaxPool2d(kernel, stride, ceil_mode=True)
                side = math.ceil((side - kernel) / stride) + 1
            if layer.norm == "after":
                layers[f"norm{number}"] = ResponseNorm(channels)
            if side < 1:
                raise KinesicError(f"{config.layers} needs more pixels than the recipe gives it")
        layers["flatten"] = nn.Flatten()
        for number, inputs in ((6, channels * side**2), (7, config.hidden)):
            layers[f"fc{number}"] = nn.Linear(inputs, config.hidden)
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            layers[f"drop{number}"] = nn.Dropout(config.dropout)
        for name, module in layers.items():
            self.add_module(name, module)
            if isinstance(module, nn.Conv2d | nn.Linear) and module.bias is not None:
                nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
                nn.init.zeros_(module.bias)
        # Give the features the norm that 128 of them would have, so one rate suits any width.
        self.get_parameter("fc7.weight").data *= (_REFERENCE_FEATURES / config.hidden) ** 0.5

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.children():
            features = layer(features)
        return features

    def take(self, weights: dict[str, Tensor]) -> None:
        """Load ImageNet weights. A shallow network takes only conv1 and conv2, as Hu's did."""
        state = self.state_dict()
        names = [n for n in state if "conv5.weight" in state or n.startswith(("conv1", "conv2"))]
        taken = {n: weights[n].float() / (INPUT_SCALE if "bias" in n else 1) for n in names}
        self.load_state_dict(state | taken)
