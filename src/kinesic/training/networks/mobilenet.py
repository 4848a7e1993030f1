"""The trunk of MobileNetV4-Conv-Small (Qin et al. 2024), with timm's names for its layers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kinesic.training.networks.pretrained import Pretrained

CHANNELS = (32, 64, 96, 128)
"""At a quarter, an eighth, a sixteenth and a thirty-second of the input."""
_RATE_SCALE = 0.25


class _Shape(NamedTuple):
    start_kernel: int
    middle_kernel: int
    expansion: int


_STAGES = (
    [_Shape(5, 5, 3), *[_Shape(0, 3, 2)] * 4, _Shape(3, 0, 4)],
    [_Shape(3, 3, 6), _Shape(5, 5, 4), _Shape(0, 5, 4), _Shape(0, 5, 3), *[_Shape(0, 3, 4)] * 2],
)


class _FullPrecisionConv2d(nn.Conv2d):
    """For strided depthwise layers, whose bf16 gradients take a CPU twenty times as long."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled(input.device.type):
            return super().forward(input)
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float()).to(input.dtype)


def _layer(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    *,
    depthwise: bool = False,
    linear: bool = False,
    norm_name: str = "bn",
) -> nn.Sequential:
    groups = inputs if depthwise else 1
    layer = nn.Sequential()
    convolution = _FullPrecisionConv2d if depthwise and stride > 1 else nn.Conv2d
    layer.conv = convolution(
        inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False
    )
    # PyTorch takes longer over depthwise kernels' gradients on a CPU than over all the rest.
    layer.conv.requires_grad_(not depthwise)
    layer.add_module(norm_name, nn.BatchNorm2d(outputs))
    if not linear:
        layer.act = nn.ReLU(inplace=True)
    return layer


class _InvertedBottleneck(nn.Sequential):
    """It halves the size where it changes the channels, and is else residual."""

    def __init__(self, inputs: int, outputs: int, shape: _Shape) -> None:
        super().__init__()
        self.residual = inputs == outputs
        wide, stride = inputs * shape.expansion, 1 if self.residual else 2
        if shape.start_kernel:
            self.dw_start = _layer(inputs, inputs, shape.start_kernel, depthwise=True, linear=True)
        self.pw_exp = _layer(inputs, wide)
        if shape.middle_kernel:
            self.dw_mid = _layer(wide, wide, shape.middle_kernel, stride, depthwise=True)
        self.pw_proj = _layer(wide, outputs, linear=True)

    def forward(self, input: Tensor) -> Tensor:
        branch = super().forward(input)
        return input + branch if self.residual else branch


def _fused_stage(inputs: int, wide: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        _layer(inputs, wide, 3, 2, norm_name="bn1"), _layer(wide, outputs, norm_name="bn1")
    )


class MobileNet(Pretrained):
    """Depthwise kernels, and layers at a quarter of the size or more, are not trained."""

    def __init__(self, source: str | None) -> None:
        super().__init__(source)
        self.rate_scale = _RATE_SCALE
        stem, fine = CHANNELS[:2]
        self.conv_stem, self.bn1 = nn.Conv2d(3, stem, 3, 2, 1, bias=False), nn.BatchNorm2d(stem)
        self.blocks = nn.Sequential(_fused_stage(stem, stem, stem), _fused_stage(stem, 96, fine))
        for inputs, outputs, shapes in zip(CHANNELS[1:-1], CHANNELS[2:], _STAGES, strict=True):
            first, *rest = shapes
            self.blocks.append(
                nn.Sequential(
                    _InvertedBottleneck(inputs, outputs, first),
                    *(_InvertedBottleneck(outputs, outputs, shape) for shape in rest),
                )
            )
        self.freeze(self.conv_stem, self.bn1, self.blocks[0])

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features at an eighth, a sixteenth and a thirty-second of the input."""
        fine = self.blocks[1](self.blocks[0](self.bn1(self.conv_stem(pixels)).relu()))
        middle = self.blocks[2](fine)
        return fine, middle, self.blocks[3](middle)
