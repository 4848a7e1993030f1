"""A trunk on DINOv2's small vision transformer: too slow to ship, but a good teacher."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import needs_extra
from kinesic.training.engine.recipe import NetworkShape
from kinesic.training.networks.layers import STRIDE, convolution, normalised
from kinesic.training.networks.pretrained import Pretrained

_WIDTH, _HEADS, _PATCH_PIXELS, _PRETRAINED_PIXELS = 384, 6, 14, 518
_LAST_LAYER_RATE_SCALE, _LAYER_DECAY = 0.1, 0.8
_DROP_PATH_RATE = 0.1


class _Dino(Pretrained):
    def __init__(self, source: str | None, cells: int) -> None:
        super().__init__(source)
        self.cells = cells
        self.model = _dinov2(cells * _PATCH_PIXELS)
        self.freeze(self.model.embeddings, self.model.layernorm)
        for depth, layer in enumerate(reversed(self.model.encoder.layer)):
            layer.rate_scale = _LAST_LAYER_RATE_SCALE * _LAYER_DECAY**depth

    def forward(self, pixels: Tensor) -> Tensor:
        if (side := self.cells * _PATCH_PIXELS) != pixels.shape[-1]:
            pixels = functional.interpolate(pixels, (side, side), mode="bilinear")
        tokens = self.model(pixels).last_hidden_state[:, 1:]
        return tokens.transpose(1, 2).reshape(-1, _WIDTH, self.cells, self.cells)

    def take(self, weights: dict[str, Tensor]) -> None:
        """Position embeddings are interpolated once, and stored at the crop's size."""
        loaded, side = _dinov2(_PRETRAINED_PIXELS, weights), self.cells * _PATCH_PIXELS
        own_size = self.model.embeddings.position_embeddings
        positions = loaded.embeddings.interpolate_pos_encoding(own_size, side, side)
        own = loaded.state_dict() | {"embeddings.position_embeddings": positions}
        super().take({f"model.{name}": value for name, value in own.items()})


def _dinov2(pixels: int, weights: dict[str, Tensor] | None = None) -> Any:
    with needs_extra("train"):
        from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(
        hidden_size=_WIDTH,
        num_attention_heads=_HEADS,
        image_size=pixels,
        drop_path_rate=_DROP_PATH_RATE,
    )
    if weights is None:
        return Dinov2Model(config)
    loaded: Any = Dinov2Model.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True
    )
    model, report = loaded
    if report["missing_keys"]:
        raise KeyError(report["missing_keys"])
    return model


class TransformerTrunk(nn.Module):
    """Gives the same two feature maps as `Trunk`."""

    def __init__(self, shape: NetworkShape, pixels: int) -> None:
        super().__init__()
        _, fine, middle, coarse = shape.channels
        self.pretrained = _Dino(shape.pretrained, round(pixels / _PATCH_PIXELS))
        self.middle = convolution(_WIDTH, middle, kernel=1)
        self.coarse = convolution(middle, coarse, kernel=4, stride=4)
        self.fine = nn.Sequential(convolution(middle, fine), convolution(fine, shape.head))
        self.side = pixels // STRIDE

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        middle = self.middle(self.pretrained(normalised(pixels)))
        middle = functional.interpolate(middle, (self.side, self.side), mode="bilinear")
        return self.fine(middle), self.coarse(middle)
