"""The pose network: a heat map, an offset field and a visibility for each joint."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.body.crop import BodyCrop
from kinesic.body.video_input import VideoInput
from kinesic.core.skeleton import JOINTS, WRISTS
from kinesic.train.body_examples import MASK_STRIDE, BodyExamples
from kinesic.train.calibration import fit_calibration
from kinesic.train.layers import STRIDE, Trunk, cell_centres, convolution
from kinesic.train.people_pool import PeoplePool
from kinesic.train.recipe import Recipe
from kinesic.train.task import Batch, Example, Network, Task

_COUNT = len(JOINTS)
_HEAT_SPREAD = 4.0
_IMPORTANCE = (0.7, 0.3, 0.3, 0.8, 0.8, 1.3, 1.3, 2.0, 2.0, 0.4, 0.4)


class PoseNetwork(Network):
    outputs = ("joints", "visible", "person", "mask")
    centres: Tensor
    importance: Tensor
    has_own_habit: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        shape, crop = recipe.network, BodyCrop(recipe.pixels)
        self.usual_width = crop.pixels / crop.span
        self.trunk = Trunk(shape, 3 * recipe.video.frames)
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

    def _parts(self, maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Heat logits, visibility logits and the pixel that each cell points at."""
        maps = maps.float().reshape(-1, 4 * _COUNT, self.centres.shape[1])
        heat, visible, offsets = maps.split([_COUNT, _COUNT, 2 * _COUNT], dim=1)
        offsets = offsets.reshape(-1, _COUNT, 2, self.centres.shape[1])
        return heat, visible, self.centres + STRIDE * offsets

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        maps, whole, mask, _ = self(pixels)
        heat, visible, places = self._parts(maps)
        chance = heat.softmax(dim=-1)
        apart = (self.centres[:, :, None] - self.centres[:, None]).abs()
        around = (torch.maximum(apart[0], apart[1]) <= STRIDE).float()
        near_peak = chance * around[chance.argmax(dim=-1)]
        mass = near_peak.sum(dim=-1, keepdim=True)
        xy = (places @ near_peak[..., None])[..., 0] / mass
        seen = ((chance * visible).sum(dim=-1) + whole[:, 2:]).sigmoid()
        person = torch.stack([whole[:, 0].sigmoid(), whole[:, 1].exp() * self.usual_width], dim=1)
        return torch.cat([xy, mass * seen[..., None]], dim=-1), seen, person, mask[:, 0]

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        maps, whole, mask, fine = raw
        whole = whole.float()
        heat, visible, places = self._parts(maps)
        shifts = self.habits[batch["source"]] @ fine.flatten(2).float()
        places = places + shifts.reshape(places.shape) * self.has_own_habit[batch["source"]]

        xy, seen = batch["xy"], batch["seen"]
        weight = ~xy[..., 0].isnan() * torch.where(seen == 0, 0.2, 1.0) * self.importance
        edge = float(STRIDE * maps.shape[-1])
        xy = xy.nan_to_num().clamp(-2.0, edge + 1)[..., None]
        target = (-(self.centres - xy).square().sum(dim=2) / (2 * _HEAT_SPREAD**2)).softmax(dim=-1)
        log_chance = heat.log_softmax(dim=-1)
        miss = (places - xy).abs().sum(dim=2) / STRIDE
        placing = (weight * (target * (1.5 * miss - log_chance)).sum(dim=-1)).mean()

        seen_logit = (log_chance.exp().detach() * visible).sum(dim=-1) + whole[:, 2:]
        seeing = _cross_entropy(seen_logit, seen.nan_to_num()) * ~seen.isnan() * self.importance
        present = ~batch["width"].isnan()
        log_width = (batch["width"].nan_to_num(1.0) / self.usual_width).log()
        sizing = (whole[:, 1] - log_width).abs() * present
        finding = _cross_entropy(whole[:, 0], present.float())
        outlining = _cross_entropy(mask[:, 0].float(), batch["mask"] / 255).mean(dim=(1, 2))
        rest = sizing + 1.5 * finding + 2 * outlining * batch["masked"]
        return placing + 2 * seeing.mean() + rest.mean()


def _cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")


class BodyPoseTask(Task):
    skeleton = JOINTS

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.crop = BodyCrop(recipe.pixels)
        self.video = VideoInput(**recipe.video.model_dump())
        self.examples = BodyExamples(PeoplePool(recipe, data), self.crop, self.video)

    @staticmethod
    def network_for(recipe: Recipe) -> PoseNetwork:
        return PoseNetwork(recipe)

    def network(self) -> Network:
        network = PoseNetwork(self.recipe)
        network.has_own_habit[1:, self.examples.pool.joints_of_first_set()] = 1
        return network

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.crop) | {"video": asdict(self.video)}

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        return self.examples.checking(rng) if held_out else self.examples.training(rng)

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        return fit_calibration(self.recipe, predicted, truth)

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        joints, visible = predicted[:2]
        error = np.linalg.norm(joints[..., :2] - truth["xy"], axis=-1) / truth["width"][:, None]
        error[visible < 0.5] = np.inf
        scored = truth["seen"] == 1
        return {
            "joints within 0.2": 100 * float(np.mean(error[scored] <= 0.2)),
            "wrists within 0.2": 100 * float(np.mean(error[:, WRISTS][scored[:, WRISTS]] <= 0.2)),
            "joints within 0.1": 100 * float(np.mean(error[scored] <= 0.1)),
        }
