"""The landmark network: a heat map for each point, and a decoder that looks at all of them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Network
from kinesic.training.networks.layers import STRIDE, Trunk, cell_centres, convolution
from kinesic.training.networks.transformer import TransformerTrunk

_SQUEEZED, _HIDDEN, _ALL_TOKENS = 24, 256, 512
_HEAT_SIGMA_PIXELS = 4.0
_TEACHER_WEIGHT = 0.5


class RawLandmarks(NamedTuple):
    heat: Tensor
    """Logits, as (batch, points, cells)."""
    points: Tensor
    """(batch, points, 3), in the crop's pixels."""
    confidence: Tensor
    """Logits, as (batch, points)."""
    presence: Tensor
    """Logits, as (batch,)."""
    extras: Tensor
    """(batch, extras), for a subclass to give a meaning."""
    pooled: Tensor
    """The features under each heat map, as (batch, points, channels)."""


class LandmarkNetwork(Network):
    """A batch has `points` (NaN if unlabelled), `size`, `present` (NaN if unknown) and `source`.

    A subclass adds outputs in `extra_outputs`, and their loss in `extra_loss`.
    """

    centres: Tensor
    has_other_labellers: Tensor
    has_model_depth: Tensor

    def __init__(self, recipe: Recipe, points: int, extras: int, right_within: float) -> None:
        """A point's confidence is its chance of lying within `right_within` sizes of its label."""
        super().__init__()
        shape, token = recipe.network, _ALL_TOKENS // points
        self.pixels, self.right_within = recipe.pixels, right_within
        self.int8 = not shape.transformer
        self.trunk = TransformerTrunk(shape, recipe.pixels) if shape.transformer else Trunk(shape)
        self.squeeze = convolution(shape.channels[-1], _SQUEEZED, kernel=1)
        self.heat = nn.Conv2d(shape.head, points, 1, bias=False)
        self.offsets = nn.Parameter(torch.zeros(points, shape.head, 2))
        self.token = nn.Linear(shape.head + 2, token)
        self.decoder = nn.Sequential(
            nn.Linear(points * (token + 2) + _SQUEEZED * (recipe.pixels // 32) ** 2, _HIDDEN),
            nn.LayerNorm(_HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            last := nn.Linear(_HIDDEN, 4 * points + 1 + extras),
        )
        nn.init.zeros_(last.weight)
        # People and models differ in where they put a point. Sets of the other kind than the
        # first learn an offset, and a model's depth learns a scale and a shift, for the loss only.
        sets = len(recipe.data)
        self.labeller_offsets = nn.Parameter(torch.zeros(sets, points, shape.head, 2))
        self.model_depth = nn.Parameter(torch.zeros(points + 1))
        by_model = torch.tensor([source.model_labelled for source in recipe.data])
        buffers = {
            "centres": cell_centres(recipe.pixels // STRIDE).T.contiguous(),
            "has_other_labellers": (by_model != by_model[0]).float(),
            "has_model_depth": by_model.float(),
        }
        for name, value in buffers.items():
            self.register_buffer(name, value, persistent=False)

    def forward(self, pixels: Tensor) -> RawLandmarks:
        fine, coarse = self.trunk(pixels)
        heat, squeezed = self.heat(fine).flatten(2), self.squeeze(coarse).flatten(1)
        with torch.autocast(pixels.device.type, enabled=False):
            chance = heat.float().softmax(dim=-1)
            xy = chance @ self.centres
        pooled = chance @ fine.flatten(2).transpose(1, 2)
        xy = xy + (pooled[..., None].float() * self.offsets).sum(dim=2)
        relative = xy * (8 / self.pixels) - 4
        tokens = self.token(torch.cat([pooled.float(), relative], dim=-1)).relu().float()
        inputs = torch.cat([tokens.flatten(1), relative.flatten(1), squeezed.float()], dim=1)
        count, decoded = len(self.offsets), self.decoder(inputs).float()
        per_point = decoded[:, : 4 * count].reshape(-1, count, 4)
        points = functional.pad(xy, (0, 1)) + STRIDE * per_point[..., :3]
        presence, extras = decoded[:, 4 * count], decoded[:, 4 * count + 1 :]
        return RawLandmarks(heat, points, per_point[..., 3], presence, extras, pooled)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        raw = self(pixels)
        return (
            raw.points,
            raw.confidence.sigmoid(),
            raw.presence.sigmoid(),
            *self.extra_outputs(raw),
        )

    def extra_outputs(self, raw: RawLandmarks) -> tuple[Tensor, ...]:
        return ()

    def extra_loss(self, raw: RawLandmarks, batch: Batch) -> Tensor:
        return raw.extras.sum() * 0

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        raw = RawLandmarks(*raw)
        source, size = batch["source"], batch["size"][:, None]
        offsets = self.labeller_offsets.index_select(0, source) * raw.pooled[..., None].float()
        offsets = offsets.sum(dim=2) * self.has_other_labellers[source, None, None]
        losses, error = self._point_losses(
            raw, raw.points[..., :2] + offsets, batch["points"], size
        )
        if "guesses" in batch:
            taught, _ = self._point_losses(raw, raw.points[..., :2], batch["guesses"], size)
            losses = losses.lerp(taught * (batch["present"] == 1)[:, None], _TEACHER_WEIGHT)
        right = 1 / (1 + (error.detach() / self.right_within) ** 6)
        losses = losses + 0.5 * known_cross_entropy(raw.confidence, right)

        by_model, depth = self.has_model_depth[source, None], raw.points[..., 2] / size
        depth = depth + by_model * (depth * self.model_depth[0] + self.model_depth[1:])
        true_depth = batch["points"][..., 2] / size
        losses = losses + 5 * (depth - true_depth.nan_to_num()).abs() * ~true_depth.isnan()
        presence_loss = known_cross_entropy(raw.presence, batch["present"]).mean()
        return losses.mean() + presence_loss + self.extra_loss(raw, batch)

    def _point_losses(
        self, raw: RawLandmarks, xy: Tensor, truth: Tensor, size: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each point's loss, and its error in sizes, which is NaN where it has no label."""
        labelled, truth = ~truth[..., 0].isnan(), truth[..., :2].nan_to_num()
        error = ((xy - truth).square().sum(dim=-1) + 1e-3).sqrt() / size
        apart = truth[..., None] - self.centres[: self.pixels // STRIDE, 0]
        across, down = (-apart.square() / (2 * _HEAT_SIGMA_PIXELS**2)).softmax(dim=-1).unbind(dim=2)
        target = (down[..., None] * across[..., None, :]).flatten(2)
        heat_loss = -(target * raw.heat.float().log_softmax(dim=-1)).sum(dim=-1)
        # The logarithm rewards precision, and limits the pull of a wrong label.
        losses = 0.5 * heat_loss + 3 * (2 * error / self.right_within).log1p()
        return losses * labelled, torch.where(labelled, error, torch.nan)


def known_cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """Elementwise, and zero where the truth is NaN."""
    known, truth = ~truth.isnan(), truth.nan_to_num()
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none") * known
