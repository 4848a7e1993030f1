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

_COUNT = len(JOINTS)
_HEAT_SPREAD = 4.0
_IMPORTANCE = (0.7, 0.3, 0.3, 0.8, 0.8, 1.3, 1.3, 2.0, 2.0, 0.4, 0.4)
_HIDDEN_WEIGHT = 0.2
_TEACHERS_SAY = 0.75


class Maps(NamedTuple):
    heat: Tensor
    """Logits, as (batch, joints, cells)."""
    places: Tensor
    """The pixel that each cell points at, as (batch, joints, 2, cells)."""
    seen: Tensor
    """A logit for each joint."""


class _Peaks(NamedTuple):
    """The cells beside each joint's best one."""

    mass: Tensor
    """Their chance together, as (batch, joints, 1)."""
    share: Tensor
    """Each cell's part of that, as (batch, joints, cells), and zero for the rest."""

    def mean_of(self, places: Tensor) -> Tensor:
        """As (batch, joints, 2, 1)."""
        return places @ self.share[..., None]


class _Judge(nn.Module):
    """The log odds that each joint is right, from what lies at all the peaks."""

    def __init__(self, head: int) -> None:
        super().__init__()
        self.own = nn.Linear(head + 6, 16)
        self.together = nn.Sequential(
            nn.ReLU(), nn.Flatten(), nn.Linear(16 * _COUNT, 96), nn.ReLU(), nn.Linear(96, _COUNT)
        )

    def forward(self, peaks: _Peaks, maps: Maps, fine: Tensor) -> Tensor:
        (mass, share), xy = peaks, peaks.mean_of(maps.places)
        scatter = ((maps.places - xy).square().sum(dim=2) * share).sum(dim=-1, keepdim=True)
        doubt = (1.001 - mass).log()
        clues = [
            share @ fine.flatten(2).transpose(1, 2).float(),
            xy[..., 0] / (2 * fine.shape[-1]) - 2,
            doubt / 2,
            (scatter + 0.05).log(),
            4 * (share * share).sum(dim=-1, keepdim=True),
            maps.seen[..., None] / 4,
        ]
        return self.together(self.own(torch.cat(clues, dim=-1).detach())) - doubt[..., 0].detach()


class PoseNetwork(Network):
    outputs = ("joints", "visible", "person", "mask")
    centres: Tensor
    importance: Tensor
    has_own_habit: Tensor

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
        self.maps = nn.Conv2d(shape.head, 4 * _COUNT, 1)
        self.outline = nn.Sequential(
            nn.Conv2d(shape.head, (STRIDE // MASK_STRIDE) ** 2, 1),
            nn.PixelShuffle(STRIDE // MASK_STRIDE),
        )
        self.squeeze = convolution(shape.channels[-1], 24, kernel=1)
        self.whole = nn.Sequential(
            nn.Flatten(),
            nn.Linear(24 * (crop.pixels // 32) ** 2, 64),
            nn.ReLU(),
            nn.Linear(64, _COUNT + 2),
        )
        self.judge = _Judge(shape.head) if shape.judge else None
        # Labellers differ in where they put a joint. Each later set learns its own shift from
        # the first set's habit, which is the one that is exported.
        self.habits = nn.Parameter(torch.zeros(len(recipe.data), 2 * _COUNT, shape.head))
        habit_mask = torch.zeros(len(recipe.data), _COUNT, 1, 1)
        self.register_buffer("has_own_habit", habit_mask, persistent=False)
        self.register_buffer("centres", cell_centres(crop.pixels // STRIDE), persistent=False)
        self.register_buffer("importance", torch.tensor(_IMPORTANCE), persistent=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        fine, coarse = self.trunk(pixels)
        return self.maps(fine), self.whole(self.squeeze(coarse)), self.outline(fine), fine

    def maps_of(self, raw: tuple[Tensor, ...]) -> Maps:
        maps = raw[0].float().reshape(-1, 4 * _COUNT, self.centres.shape[1])
        heat, visible, offsets = maps.split([_COUNT, _COUNT, 2 * _COUNT], dim=1)
        offsets = offsets.reshape(-1, _COUNT, 2, self.centres.shape[1])
        seen = (heat.softmax(dim=-1).detach() * visible).sum(dim=-1) + raw[1][:, 2:]
        return Maps(heat, self.centres + STRIDE * offsets, seen)

    def _peaks(self, heat: Tensor) -> _Peaks:
        apart = (self.centres[:, :, None] - self.centres[:, None]).abs()
        around = (torch.maximum(apart[0], apart[1]) <= STRIDE).float()
        near = heat.softmax(dim=-1) * around[heat.argmax(dim=-1)]
        mass = near.sum(dim=-1, keepdim=True)
        return _Peaks(mass, near / mass)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        _, whole, mask, fine = raw = self(pixels)
        maps = self.maps_of(raw)
        peaks, seen = self._peaks(maps.heat), maps.seen.sigmoid()
        xy = peaks.mean_of(maps.places)[..., 0]
        right = self.judge(peaks, maps, fine).sigmoid() if self.judge else peaks.mass[..., 0]
        person = torch.stack([whole[:, 0].sigmoid(), whole[:, 1].exp() * self.usual_width], dim=1)
        return torch.cat([xy, (right * seen)[..., None]], dim=-1), seen, person, mask[:, 0]

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        _, whole, mask, fine = raw
        whole, maps = whole.float(), self.maps_of(raw)
        shifts = self.habits.index_select(0, batch["source"]) @ fine.flatten(2).float()
        shifts = shifts.reshape(maps.places.shape) * self.has_own_habit[batch["source"]]
        as_labelled = maps._replace(places=maps.places + shifts)

        xy, seen, present = batch["xy"], batch["seen"], ~batch["width"].isnan()
        weight = ~xy[..., 0].isnan() * torch.where(seen == 0, _HIDDEN_WEIGHT, 1.0)
        xy = xy.nan_to_num().clamp(-2.0, STRIDE * fine.shape[-1] + 1.0)[..., None]
        placing = weight * self._placing(as_labelled, xy, torch.ones_like(xy[:, :, 0]))
        if "guesses" in batch:
            weight = present[:, None] * batch["guess_seen"].clamp(min=_HIDDEN_WEIGHT)
            taught = weight * self._placing(maps, batch["guesses"], batch["guess_chances"])
            placing = placing.lerp(taught, _TEACHERS_SAY)
            seen = torch.where(seen.isnan() & present[:, None], batch["guess_seen"], seen)
        per_joint = placing + 2 * _cross_entropy(maps.seen, seen.nan_to_num()) * ~seen.isnan()
        if self.judge:
            peaks = self._peaks(maps.heat.detach())
            miss = (peaks.mean_of(as_labelled.places.detach()) - xy).norm(dim=2)[..., 0]
            right = 1 / (1 + (miss / batch["width"].nan_to_num(1.0)[:, None] / RIGHT_WITHIN) ** 4)
            judging = _cross_entropy(self.judge(peaks, maps, fine), right)
            per_joint = per_joint + judging * (batch["seen"] == 1)

        log_width = (batch["width"].nan_to_num(1.0) / self.usual_width).log()
        sizing = (whole[:, 1] - log_width).abs() * present
        finding = _cross_entropy(whole[:, 0], present.float())
        outlining = _cross_entropy(mask[:, 0].float(), batch["mask"] / 255).mean(dim=(1, 2))
        rest = sizing + 1.5 * finding + 2 * outlining * batch["masked"]
        return (per_joint * self.importance).mean() + rest.mean()

    def _placing(self, maps: Maps, guesses: Tensor, chances: Tensor) -> Tensor:
        """Each joint's loss, where it lies at one of several (batch, joints, 2, guesses)."""
        side = round(self.centres.shape[1] ** 0.5)
        apart = guesses[..., None] - self.centres[0, :side]
        across, down = (-apart.square() / (2 * _HEAT_SPREAD**2)).softmax(dim=-1).unbind(dim=2)
        down = (down * chances[..., None]).transpose(-1, -2)
        target = (down @ across).flatten(-2)
        pull = (down[:, :, None] @ (across[:, :, None] * guesses[..., None])).flatten(-2)
        miss = (maps.places * target[:, :, None] - pull).abs().sum(dim=2) / STRIDE
        return (1.5 * miss - target * maps.heat.log_softmax(dim=-1)).sum(dim=-1)


def _cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
