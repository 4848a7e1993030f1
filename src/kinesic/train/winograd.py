"""3 x 3 convolutions with a fifth of the products, for training on a CPU (Lavin and Gray 2016).

Convolving is multiplying polynomials, so a 5 x 5 tile follows from products at seven points a side.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_TILE, _READ = 5, 7
_LEAST_CHANNELS = 48
"""With fewer, getting to the points and back costs more than it saves."""
_POWERS = torch.linalg.vander(torch.tensor([0, 1, -1, 2, -2, 0.5, -0.5], dtype=torch.float64))
_OF_INPUT, _OF_KERNEL, _TO_OUTPUT = (
    torch.kron(side.contiguous(), side.contiguous()).float()
    for side in (_POWERS.inverse().T, _POWERS[:, :3], _POWERS[:, :_TILE].T)
)


class _Tiles(torch.autograd.Function):
    """Overlapping tiles, as (batch, down, across, 7, 7, channels). `unfold` is slow backwards."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        padded = functional.pad(features, (0, 0, 1, 1, 1, 1))
        tiles = padded.unfold(1, _READ, _TILE).unfold(2, _READ, _TILE)
        return tiles.permute(0, 1, 2, 4, 5, 3).contiguous()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        tiles = gradients[0].transpose(2, 3)
        batch, down, _, across, _, channels = tiles.shape
        total = tiles.new_zeros(batch, down + 1, _TILE, across + 1, _TILE, channels)
        for row, rows in enumerate(tiles.split(_TILE, dim=2)):
            for column, part in enumerate(rows.split(_TILE, dim=4)):
                high, wide = part.shape[2], part.shape[4]
                total[:, row : row + down, :high, column : column + across, :wide] += part
        return total.flatten(3, 4).flatten(1, 2)[:, 1 : 1 - _TILE, 1 : 1 - _TILE]


class Conv2d(nn.Conv2d):
    """The same layer, which takes the short way while it learns, wherever that fits."""

    def forward(self, input: Tensor) -> Tensor:
        batch, channels, height, width = input.shape
        if not (
            torch.is_grad_enabled()
            and not torch.jit.is_tracing()
            and input.is_cpu
            and not torch.is_autocast_enabled("cpu")
            and (self.kernel_size, self.stride, self.padding) == ((3, 3), (1, 1), (1, 1))
            and self.bias is None
            and channels >= _LEAST_CHANNELS
            and height % _TILE == width % _TILE == 0
        ):
            return super().forward(input)
        tiles = _Tiles.apply(input.permute(0, 2, 3, 1)).view(-1, _READ**2, channels)
        count = len(tiles)
        values = torch.bmm(_OF_INPUT.expand(count, -1, -1), tiles).transpose(0, 1)
        kernel = _OF_KERNEL @ self.weight.permute(2, 3, 1, 0).reshape(9, -1)
        products = torch.bmm(values, kernel.view(_READ**2, channels, -1)).transpose(0, 1)
        output = torch.bmm(_TO_OUTPUT.expand(count, -1, -1), products)
        output = output.view(batch, height // _TILE, width // _TILE, _TILE, _TILE, -1)
        return output.transpose(2, 3).reshape(batch, height, width, -1).permute(0, 3, 1, 2)
