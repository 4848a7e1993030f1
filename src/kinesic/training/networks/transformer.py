"""A trunk on DINOv2's small vision transformer: too slow to ship, but a good teacher."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.training.engine.optimiser import Paced
from kinesic.training.engine.recipe import Network
from kinesic.training.networks.layers import STRIDE, convolution, normalised
from kinesic.training.networks.pretrained import Pretrained

_WIDTH, _HEADS, _DEPTH, _PATCH = 384, 6, 12, 14
_TOP_PACE, _PACE_A_BLOCK = 0.1, 0.8
_MOST_DROPPED = 0.15
_STORED_AS = {
    "norm1.weight": "norm1.weight",
    "norm1.bias": "norm1.bias",
    "norm2.weight": "norm2.weight",
    "norm2.bias": "norm2.bias",
    "gather.weight": "attention.output.dense.weight",
    "gather.bias": "attention.output.dense.bias",
    "widen.weight": "mlp.fc1.weight",
    "widen.bias": "mlp.fc1.bias",
    "narrow.weight": "mlp.fc2.weight",
    "narrow.bias": "mlp.fc2.bias",
    "scale1": "layer_scale1.lambda1",
    "scale2": "layer_scale2.lambda1",
}


class _Block(Paced):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.pace = _TOP_PACE * _PACE_A_BLOCK ** (_DEPTH - 1 - number)
        self.dropped = _MOST_DROPPED * number / (_DEPTH - 1)
        self.norm1, self.norm2 = nn.LayerNorm(_WIDTH, 1e-6), nn.LayerNorm(_WIDTH, 1e-6)
        self.ask, self.gather = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.widen, self.narrow = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
        self.scale1, self.scale2 = (nn.Parameter(torch.ones(_WIDTH)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        asked = self.ask(self.norm1(tokens)).reshape(-1, tokens.shape[1], 3, _HEADS, 64)
        heard = functional.scaled_dot_product_attention(*asked.permute(2, 0, 3, 1, 4).unbind())
        tokens = self._add(tokens, self.gather(heard.transpose(1, 2).flatten(2)), self.scale1)
        hidden = functional.gelu(self.widen(self.norm2(tokens)))
        return self._add(tokens, self.narrow(hidden), self.scale2)

    def _add(self, tokens: Tensor, branch: Tensor, scale: Tensor) -> Tensor:
        """In training, some examples skip the branch."""
        if self.training:
            scale = scale * functional.dropout(scale.new_ones(len(tokens), 1, 1), self.dropped)
        return torch.addcmul(tokens, branch, scale)


class _Dino(Pretrained):
    def __init__(self, source: str | None, cells: int) -> None:
        super().__init__(source)
        self.cells = cells
        self.patches = nn.Conv2d(3, _WIDTH, _PATCH, _PATCH).requires_grad_(False)
        self.places = nn.Parameter(torch.zeros(1, 1 + cells**2, _WIDTH), requires_grad=False)
        self.blocks = nn.Sequential(*map(_Block, range(_DEPTH)))
        self.norm = nn.LayerNorm(_WIDTH, 1e-6, elementwise_affine=False)

    def forward(self, pixels: Tensor) -> Tensor:
        if (side := self.cells * _PATCH) != pixels.shape[-1]:
            pixels = functional.interpolate(pixels, (side, side), mode="bilinear")
        patches = self.patches(pixels.to(self.places.dtype)).flatten(2).transpose(1, 2)
        tokens = self.blocks(functional.pad(patches, (0, 0, 1, 0)) + self.places)
        return self.norm(tokens[:, 1:]).transpose(1, 2).reshape(-1, _WIDTH, self.cells, self.cells)

    def take(self, weights: dict[str, Tensor]) -> None:
        """The file has the names of Hugging Face's `Dinov2Model`."""
        places = weights["embeddings.position_embeddings"].float()
        side = round((places.shape[1] - 1) ** 0.5)
        grid = places[:, 1:].transpose(1, 2).reshape(1, _WIDTH, side, side)
        grid = functional.interpolate(grid, (self.cells, self.cells), mode="bicubic")
        summary = places[:, :1] + weights["embeddings.cls_token"]
        own = {"places": torch.cat([summary, grid.flatten(2).transpose(1, 2)], dim=1)}
        for part in ("weight", "bias"):
            own[f"patches.{part}"] = weights[f"embeddings.patch_embeddings.projection.{part}"]
        for number in range(_DEPTH):
            layer = f"encoder.layer.{number}"
            for name, stored in _STORED_AS.items():
                own[f"blocks.{number}.{name}"] = weights[f"{layer}.{stored}"]
            for part in ("weight", "bias"):
                roles = ("query", "key", "value")
                asks = [weights[f"{layer}.attention.attention.{role}.{part}"] for role in roles]
                own[f"blocks.{number}.ask.{part}"] = torch.cat(asks)
        super().take(own)


class TransformerTrunk(nn.Module):
    """Gives the same two feature maps as `Trunk`."""

    def __init__(self, shape: Network, pixels: int) -> None:
        super().__init__()
        _, fine, middle, coarse = shape.channels
        self.pretrained = _Dino(shape.pretrained, round(pixels / _PATCH))
        self.middle = convolution(_WIDTH, middle, kernel=1)
        self.coarse = convolution(middle, coarse, kernel=4, stride=4)
        self.fine = nn.Sequential(convolution(middle, fine), convolution(fine, shape.head))
        self.side = pixels // STRIDE

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        middle = self.middle(self.pretrained(normalised(pixels)))
        middle = functional.interpolate(middle, (self.side, self.side), mode="bilinear")
        return self.fine(middle), self.coarse(middle)
