"""The papers' networks up to their last layer: CNN-S, CNN-M, and AlexNet whole or cut short."""

import math
from collections import OrderedDict
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.recipe import Regression
from kinesic.training.networks.pretrained import Pretrained

BYTES_A_UNIT = 64
"""The papers feed differences of bytes. We divide them, to suit He's way of starting weights."""
_FEATURES_WORTH = 128


@dataclass(frozen=True)
class _Convolution:
    channels: int
    kernel: int
    stride: int = 1
    padding: int = 0
    groups: int = 1
    pool: tuple[int, int] | None = None
    norm: str = ""
    """before or after the pooling."""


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
    """Caffe's, over five channels. As a convolution it is far faster than PyTorch's own."""

    band: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        near = (torch.arange(channels)[:, None] - torch.arange(channels)).abs() <= 2
        band = near * (1e-4 * BYTES_A_UNIT**2 / 5)
        self.register_buffer("band", band[..., None, None], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        root = (1 + functional.conv2d(features * features, self.band)).rsqrt()
        return features * root * root.sqrt()


class ClassicTrunk(Pretrained):
    """Layers have Caffe's names."""

    def __init__(self, shape: Regression, channels: int, side: int) -> None:
        super().__init__(shape.pretrained)
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        plan = _SANDWICHES[: shape.sandwiches] if shape.sandwiches else _LAYERS[shape.layers]
        for number, layer in enumerate(plan, 1):
            outputs = 8 * math.ceil(layer.channels * shape.width / 8)
            layers[f"conv{number}"] = nn.Conv2d(
                channels, outputs, layer.kernel, layer.stride, layer.padding, groups=layer.groups
            )
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            channels, side = outputs, (side + 2 * layer.padding - layer.kernel) // layer.stride + 1
            if layer.norm == "before":
                layers[f"norm{number}"] = ResponseNorm(channels)
            if layer.pool:
                layers[f"pool{number}"] = nn.MaxPool2d(*layer.pool, ceil_mode=True)
                side = math.ceil((side - layer.pool[0]) / layer.pool[1]) + 1
            if layer.norm == "after":
                layers[f"norm{number}"] = ResponseNorm(channels)
            if side < 1:
                raise KinesicError(f"{shape.layers} needs more pixels than the recipe gives it")
        layers["flatten"] = nn.Flatten()
        for number, inputs in ((6, channels * side**2), (7, shape.hidden)):
            layers[f"fc{number}"] = nn.Linear(inputs, shape.hidden)
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            layers[f"drop{number}"] = nn.Dropout(shape.dropout)
        for name, module in layers.items():
            self.add_module(name, module)
            if isinstance(module, nn.Conv2d | nn.Linear) and module.bias is not None:
                nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
                nn.init.zeros_(module.bias)
        # However many features there are, their length then suits the paper's rate.
        self.get_parameter("fc7.weight").data *= (_FEATURES_WORTH / shape.hidden) ** 0.5

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.children():
            features = layer(features)
        return features

    def take(self, weights: dict[str, Tensor]) -> None:
        """A network that is cut short reuses only its first two layers, as in Hu's report."""
        own = self.state_dict()
        names = own if "conv5.weight" in own else [n for n in own if n[:5] in ("conv1", "conv2")]
        taken = {n: weights[n].float() / (BYTES_A_UNIT if "bias" in n else 1) for n in names}
        self.load_state_dict(own | taken)
