"""The trunk that our networks share: plain convolutions, which int8 kernels run fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.recipe import NetworkShape
from kinesic.training.networks import mobilenet, pretrained

INPUT_ZERO, INPUT_SCALE = 128, 1 / 64
"""Every network reads bytes, as (byte - zero) * scale."""
STRIDE = 8


def normalised(pixels: Tensor) -> Tensor:
    """Bytes of shape (batch, height, width, channels) as a trunk's input."""
    return (pixels.permute(0, 3, 1, 2).float() - INPUT_ZERO) * INPUT_SCALE


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.branch(features)


def stage(inputs: int, outputs: int, blocks: int) -> nn.Sequential:
    """Halve the size, then refine."""
    return nn.Sequential(
        convolution(inputs, outputs, stride=2), *(Residual(outputs) for _ in range(blocks))
    )


class Trunk(nn.Module):
    """Down to a thirty-second of the input and back to an eighth. Gives both feature maps."""

    def __init__(self, shape: NetworkShape, inputs: int = 3) -> None:
        super().__init__()
        stem, fine, middle, coarse = shape.channels
        self.pretrained: nn.Module | None = None
        if shape.mobilenet:
            self.pretrained, channels = mobilenet.MobileNet(shape.pretrained), mobilenet.CHANNELS
        elif shape.pretrained:
            self.pretrained = pretrained.ResNetStages(shape.pretrained)
            channels = (*pretrained.CHANNELS, coarse)
        if self.pretrained is None:
            self.stem = convolution(inputs, stem, kernel=6, stride=4)
            self.fine = stage(stem, fine, shape.blocks[0])
            self.middle = stage(fine, middle, shape.blocks[1])
        elif (inputs, shape.channels) != (3, channels):
            raise KinesicError(f"this pretrained trunk reads one frame, with channels {channels}")
        self.coarse = None if shape.mobilenet else stage(middle, coarse, shape.blocks[2])
        self.from_coarse = convolution(coarse, middle, kernel=1)
        self.from_middle = convolution(middle, fine)
        self.merge = convolution(fine, shape.head)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        if self.pretrained is None:
            fine = self.fine(self.stem(normalised(pixels)))
            middle = self.middle(fine)
        else:
            fine, middle, *deeper = self.pretrained(normalised(pixels))
        coarse = deeper[0] if self.coarse is None else self.coarse(middle)
        middle = self.from_middle(middle + _doubled(self.from_coarse(coarse)))
        return self.merge(fine + _doubled(middle)), coarse


def cell_centres(cells: int) -> Tensor:
    """The pixel at the centre of each cell of a square feature map, as (2, cells * cells)."""
    along = torch.arange(cells) * STRIDE + (STRIDE - 1) / 2
    return torch.stack([along.repeat(cells), along.repeat_interleave(cells)])


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
