"""The pose network: a heat map, an offset field and a visibility for each joint."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.skeleton import JOINTS, RIGHT_WITHIN
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Network
from kinesic.training.networks.layers import STRIDE, Trunk, cell_centres, convolution
from kinesic.training.networks.transformer import TransformerTrunk
from kinesic.training.tasks.body.pose_examples import MASK_STRIDE

_JOINT_COUNT = len(JOINTS)
_HEAT_SIGMA_PIXELS = 4.0
_JOINT_WEIGHTS = (0.7, 0.3, 0.3, 0.8, 0.8, 1.3, 1.3, 2.0, 2.0, 0.4, 0.4)
_HIDDEN_WEIGHT = 0.2
_TEACHER_WEIGHT = 0.75


class RawOutputs(NamedTuple):
    maps: Tensor
    """(batch, 4 * joints, rows, columns): heat, visibility and offsets."""
    person: Tensor
    """(batch, 2 + joints): the logit of presence, log width, and visibility logits."""
    mask: Tensor
    features: Tensor


class Maps(NamedTuple):
    heat: Tensor
    """Logits, as (batch, joints, cells)."""
    positions: Tensor
    """The pixel that each cell points at, as (batch, joints, 2, cells)."""
    seen: Tensor
    """Logits, as (batch, joints)."""


class _Peaks(NamedTuple):
    """The 3 x 3 cells around each joint's best one."""

    mass: Tensor
    """Their chance together, as (batch, joints, 1)."""
    share: Tensor
    """Each cell's part of that, as (batch, joints, cells), and zero for the rest."""

    def mean_of(self, positions: Tensor) -> Tensor:
        """As (batch, joints, 2, 1)."""
        return positions @ self.share[..., None]


class ConfidenceHead(nn.Module):
    """The log odds that each joint is right, from the features at all the peaks."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.own = nn.Linear(channels + 6, 16)
        self.together = nn.Sequential(
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(16 * _JOINT_COUNT, 96),
            nn.ReLU(),
            nn.Linear(96, _JOINT_COUNT),
        )

    def forward(self, peaks: _Peaks, maps: Maps, features: Tensor) -> Tensor:
        (mass, share), xy = peaks, peaks.mean_of(maps.positions)
        variance = ((maps.positions - xy).square().sum(dim=2) * share).sum(dim=-1, keepdim=True)
        log_elsewhere = (1.001 - mass).log()
        inputs = [
            share @ features.flatten(2).transpose(1, 2).float(),
            xy[..., 0] / (2 * features.shape[-1]) - 2,
            log_elsewhere / 2,
            (variance + 0.05).log(),
            4 * (share * share).sum(dim=-1, keepdim=True),
            maps.seen[..., None] / 4,
        ]
        correction = self.together(self.own(torch.cat(inputs, dim=-1).detach()))
        return correction - log_elsewhere[..., 0].detach()


class PoseNetwork(Network):
    outputs = ("joints", "visible", "person", "mask")
    centres: Tensor
    joint_weights: Tensor
    has_annotator_offset: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        shape, crop = recipe.network, recipe.body_crop
        self.usual_width = crop.pixels / crop.span
        self.int8 = not shape.transformer
        self.trunk = (
            TransformerTrunk(shape, crop.pixels)
            if shape.transformer
            else Trunk(shape, 3 * recipe.video.frames)
        )
        self.maps = nn.Conv2d(shape.head, 4 * _JOINT_COUNT, 1)
        self.outline = nn.Sequential(
            nn.Conv2d(shape.head, (STRIDE // MASK_STRIDE) ** 2, 1),
            nn.PixelShuffle(STRIDE // MASK_STRIDE),
        )
        self.squeeze = convolution(shape.channels[-1], 24, kernel=1)
        self.whole = nn.Sequential(
            nn.Flatten(),
            nn.Linear(24 * (crop.pixels // 32) ** 2, 64),
            nn.ReLU(),
            nn.Linear(64, _JOINT_COUNT + 2),
        )
        self.judge = ConfidenceHead(shape.head) if shape.judge else None
        # Labellers differ in where they put a joint. Each later set learns its own offset from
        # the first set's convention, which is the one that is exported.
        sets = len(recipe.data)
        self.annotator_offsets = nn.Parameter(torch.zeros(sets, 2 * _JOINT_COUNT, shape.head))
        buffers = {
            "has_annotator_offset": torch.zeros(sets, _JOINT_COUNT, 1, 1),
            "centres": cell_centres(crop.pixels // STRIDE),
            "joint_weights": torch.tensor(_JOINT_WEIGHTS),
        }
        for name, value in buffers.items():
            self.register_buffer(name, value, persistent=False)

    def forward(self, pixels: Tensor) -> RawOutputs:
        fine, coarse = self.trunk(pixels)
        person = self.whole(self.squeeze(coarse))
        return RawOutputs(self.maps(fine), person, self.outline(fine), fine)

    def maps_of(self, raw: RawOutputs) -> Maps:
        cells = self.centres.shape[1]
        maps = raw.maps.float().reshape(-1, 4 * _JOINT_COUNT, cells)
        heat, visible, offsets = maps.split([_JOINT_COUNT, _JOINT_COUNT, 2 * _JOINT_COUNT], dim=1)
        seen = (heat.softmax(dim=-1).detach() * visible).sum(dim=-1) + raw.person[:, 2:]
        return Maps(heat, self.centres + STRIDE * offsets.reshape(-1, _JOINT_COUNT, 2, cells), seen)

    def _peaks(self, heat: Tensor) -> _Peaks:
        apart = (self.centres[:, :, None] - self.centres[:, None]).abs()
        around = (torch.maximum(apart[0], apart[1]) <= STRIDE).float()
        near = heat.softmax(dim=-1) * around[heat.argmax(dim=-1)]
        mass = near.sum(dim=-1, keepdim=True)
        return _Peaks(mass, near / mass)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        raw = self(pixels)
        maps = self.maps_of(raw)
        peaks, seen = self._peaks(maps.heat), maps.seen.sigmoid()
        xy = peaks.mean_of(maps.positions)[..., 0]
        right = peaks.mass[..., 0]
        if self.judge:
            right = self.judge(peaks, maps, raw.features).sigmoid()
        presence, width = raw.person[:, 0].sigmoid(), raw.person[:, 1].exp() * self.usual_width
        joints = torch.cat([xy, (right * seen)[..., None]], dim=-1)
        return joints, seen, torch.stack([presence, width], dim=1), raw.mask[:, 0]

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        raw = RawOutputs(*raw)
        person, present = raw.person.float(), ~batch["width"].isnan()
        log_width = (batch["width"].nan_to_num(1.0) / self.usual_width).log()
        width_loss = (person[:, 1] - log_width).abs() * present
        presence_loss = _cross_entropy(person[:, 0], present.float())
        mask_loss = _cross_entropy(raw.mask[:, 0].float(), batch["mask"] / 255).mean(dim=(1, 2))
        per_person = width_loss + 1.5 * presence_loss + 2 * mask_loss * batch["masked"]
        return (self._joint_losses(raw, batch) * self.joint_weights).mean() + per_person.mean()

    def _joint_losses(self, raw: RawOutputs, batch: Batch) -> Tensor:
        """As (batch, joints): position, visibility and confidence together."""
        maps, features, source = self.maps_of(raw), raw.features, batch["source"]
        offsets = self.annotator_offsets.index_select(0, source) @ features.flatten(2).float()
        offsets = offsets.reshape(maps.positions.shape) * self.has_annotator_offset[source]
        as_labelled = maps._replace(positions=maps.positions + offsets)

        xy, seen, present = batch["xy"], batch["seen"], ~batch["width"].isnan()[:, None]
        weight = ~xy[..., 0].isnan() * torch.where(seen == 0, _HIDDEN_WEIGHT, 1.0)
        xy = xy.nan_to_num().clamp(-2.0, STRIDE * features.shape[-1] + 1.0)[..., None]
        losses = weight * self._position_loss(as_labelled, xy, torch.ones_like(xy[:, :, 0]))
        if "guesses" in batch:
            weight = present * batch["guess_seen"].clamp(min=_HIDDEN_WEIGHT)
            taught = weight * self._position_loss(maps, batch["guesses"], batch["guess_chances"])
            losses = losses.lerp(taught, _TEACHER_WEIGHT)
            seen = torch.where(seen.isnan() & present, batch["guess_seen"], seen)
        losses = losses + 2 * _cross_entropy(maps.seen, seen.nan_to_num()) * ~seen.isnan()
        if self.judge:
            peaks = self._peaks(maps.heat.detach())
            miss = (peaks.mean_of(as_labelled.positions.detach()) - xy).norm(dim=2)[..., 0]
            right = 1 / (1 + (miss / batch["width"].nan_to_num(1.0)[:, None] / RIGHT_WITHIN) ** 4)
            confidence_loss = _cross_entropy(self.judge(peaks, maps, features), right)
            losses = losses + confidence_loss * (batch["seen"] == 1)
        return losses

    def _position_loss(self, maps: Maps, guesses: Tensor, chances: Tensor) -> Tensor:
        """Each joint's loss, where it lies at one of several (batch, joints, 2, guesses)."""
        side = round(self.centres.shape[1] ** 0.5)
        apart = guesses[..., None] - self.centres[0, :side]
        across, down = (-apart.square() / (2 * _HEAT_SIGMA_PIXELS**2)).softmax(dim=-1).unbind(dim=2)
        down = (down * chances[..., None]).transpose(-1, -2)
        target = (down @ across).flatten(-2)
        weighted_xy = (down[:, :, None] @ (across[:, :, None] * guesses[..., None])).flatten(-2)
        miss = (maps.positions * target[:, :, None] - weighted_xy).abs().sum(dim=2) / STRIDE
        return (1.5 * miss - target * maps.heat.log_softmax(dim=-1)).sum(dim=-1)


def _cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
