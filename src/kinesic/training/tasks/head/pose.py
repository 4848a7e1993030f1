"""The head pose network: rotation, the way to the head's centre, and its own expected error."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.rotation import angle_between, from_angles, turned_towards
from kinesic.head.crop import HeadCrop
from kinesic.synth.head_model import HeadModel
from kinesic.synth.rooms import Odds, random_scene
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.networks.layers import convolution, normalised, stage
from kinesic.training.tasks.head.scenes import HeadScenes, Render, cut_out, facing_angle

_ODDS = Odds(nobody=0.09, other_people=0, hand=0.2, headrest=0.25, room=0.15, turned_away=0.07)
_CAMERA = Camera(570, 570, 319.5, 239.5, size=(640, 480))
_WINDOW = 340.0
_FACING, _TURNED_AWAY = 102.0, 120.0
_SHIFT_UNIT, _USUAL_ERROR = 20.0, 3.0
_MIRROR = np.diag([-1.0, 1.0, 1.0])


class HeadPoseNetwork(Network):
    outputs = ("rotation", "shift", "head")

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        shape = recipe.network
        steps = zip(shape.channels, shape.channels[1:], shape.blocks, strict=False)
        self.trunk = nn.Sequential(
            convolution(2, shape.channels[0], kernel=4, stride=2),
            *(stage(*step) for step in steps),
            convolution(shape.channels[-1], shape.head, *[recipe.pixels // 16] * 2),
        )
        self.answers = nn.Linear(shape.head, 11)
        self.answers.bias = nn.Parameter(torch.tensor([1.0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0]))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.trunk(normalised(pixels)).flatten(1),)

    def _read(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        across, down, shift, presence, log_error = self.answers(features.float()).split(
            [3, 3, 3, 1, 1], dim=1
        )
        x = functional.normalize(across, dim=1)
        y = functional.normalize(down - (down * x).sum(dim=1, keepdim=True) * x, dim=1)
        rotation = torch.stack([x, y, torch.cross(x, y, dim=1)], dim=2)
        return rotation, shift * _SHIFT_UNIT, presence, log_error

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        rotation, shift, presence, log_error = self._read(*self(pixels))
        return rotation, shift, torch.cat([presence.sigmoid(), log_error.exp() * _USUAL_ERROR], 1)

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        rotation, shift, presence, log_error = self._read(*raw)
        chord = ((rotation - batch["rotation"]).square().sum(dim=(1, 2)) + 1e-5).sqrt()
        degrees = chord * (180 / torch.pi / 2**0.5)
        millimetres = ((shift - batch["shift"]).square().sum(dim=1) + 0.1).sqrt()
        # The logarithm keeps hopeless examples from drowning the precision of the rest.
        placing = 2 * (1 + degrees / 6).log() + (1 + millimetres / 10).log()
        doubting = degrees.detach() / _USUAL_ERROR * (-log_error[:, 0]).exp() + log_error[:, 0]
        present = batch["present"]
        finding = functional.binary_cross_entropy_with_logits(
            presence[:, 0], present.nan_to_num(), reduction="none"
        )
        posing = (placing + 0.1 * doubting) * (present != 0)
        return (posing + 0.7 * finding * ~present.isnan()).mean()


class HeadPoseTask(Task):
    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.crop = HeadCrop(recipe.pixels)
        self.scenes = HeadScenes(recipe, data, _render_window)

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        return HeadPoseNetwork(recipe)

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.crop)

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        render = self.scenes.draw(rng, held_out)
        camera, depth = render.camera, render.measured(rng)
        head, present = np.eye(4), 0.0
        if len(render.heads):
            head = render.heads[0]
            facing = facing_angle(head)
            present = 1.0 if facing < _FACING else np.nan if facing < _TURNED_AWAY else 0.0
        middle = (np.array(depth.shape[::-1]) - 1) / 2
        centre = camera.rays(middle[None])[0] * _WINDOW * camera.fx / len(depth)
        if rng.random() < 0.3:
            cut_out(rng, depth, camera, centre)
        spread = 4.0 if held_out else (3.0, 5.0, 8.0, 14.0, 26.0)[rng.integers(5)]
        centre = centre + rng.normal(0, spread, 3) * (1, 1, 1.5)
        if not held_out and rng.random() < 0.03:
            # A neck, a chest or the air beside a head is no head.
            centre, present = centre + rng.normal((0, 1, 0), (1, 0.3, 1)) * 30 + (0, 150, 0), 0.0
        turn = turned_towards(centre) @ from_angles(0, 0, 0 if held_out else rng.normal(0, 8))
        if rng.random() < 0.5:
            turn, head = turn @ _MIRROR, head @ np.diag([-1.0, 1, 1, 1])
        return {
            "pixels": self.crop.cut(DepthImage(depth, camera), centre, turn),
            "rotation": (turn.T @ head[:3, :3]).astype(np.float32),
            "shift": (turn.T @ (head[:3, 3] - centre)).astype(np.float32),
            "present": np.array(present, np.float32),
        }

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        rotation, shift, head = predicted
        present = truth["present"] == 1
        degrees = angle_between(rotation, truth["rotation"])[present]
        millimetres = np.linalg.norm(shift - truth["shift"], axis=1)[present]
        right = ((head[:, 0] > 0.5) == present)[~np.isnan(truth["present"])]
        return {
            "rotations within 5 degrees": 100 * float(np.mean(degrees <= 5)),
            "positions within 10 mm": 100 * float(np.mean(millimetres <= 10)),
            "heads told from other things": 100 * float(right.mean()),
        }


def _render_window(rng: np.random.Generator, model: HeadModel) -> Render:
    """The part of a frame around one head, with its centre at the head's."""
    z = np.exp(np.clip(rng.normal(np.log(950), 0.42), np.log(380), np.log(2600)))
    place = np.append(rng.normal(0, (0.16, 0.12)), 1) * z
    # Pixels finer than this are lost in the crop anyway.
    side = int(min(rng.uniform(330, 640) * _WINDOW / z, 128))
    focal = side * z / _WINDOW
    cx, cy = (side - 1) / 2 - focal * place[:2] / z
    window = Camera(focal, focal, cx, cy, size=(side, side))
    return Render.of(random_scene(rng, model, _CAMERA, _ODDS, place), window)
