"""The head pose network: a rotation, the offset to the head's centre, and an expected error."""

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
from kinesic.synth.rooms import SceneProbabilities, random_scene
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.networks.layers import convolution, normalised, stage
from kinesic.training.tasks.head.scenes import HeadScenes, Render, facing_angle, keep_only_head

_PROBABILITIES = SceneProbabilities(
    nobody=0.08, other_people=0, hand=0.55, headrest=0.45, room=0.15, turned_away=0.05, arm=0.12
)
_CAMERA = Camera(570, 570, 319.5, 239.5, size=(640, 480))
_WINDOW_MM = 340.0
"""The side of the rendered window, at the head's distance."""
_FACING_DEGREES, _AWAY_DEGREES = 102.0, 120.0
"""Heads count as present up to the first angle, and absent from the second. Between, either."""
_SHIFT_UNIT_MM, _ERROR_DEGREES = 20.0, 3.0
_MIRROR = np.diag([-1.0, 1.0, 1.0])


class HeadPoseNetwork(Network):
    """Regresses a head's pose from a crop of depth.

    Its outputs are `rotation` (batch, 3, 3), `shift` (batch, 3) in millimetres, and `head`
    (batch, 2): the probability that a head is there, and the expected error in degrees.
    """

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
        # Start at the identity rotation, no shift, and "present". The order is that of `_decode`.
        self.answers.bias = nn.Parameter(torch.tensor([1.0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0]))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.trunk(normalised(pixels)).flatten(1),)

    def _decode(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The rotation (by Gram-Schmidt), shift, presence logit and log of the expected error."""
        x_axis, y_axis, shift, presence, log_error = self.answers(features.float()).split(
            [3, 3, 3, 1, 1], dim=1
        )
        x = functional.normalize(x_axis, dim=1)
        y = functional.normalize(y_axis - (y_axis * x).sum(dim=1, keepdim=True) * x, dim=1)
        rotation = torch.stack([x, y, torch.cross(x, y, dim=1)], dim=2)
        return rotation, shift * _SHIFT_UNIT_MM, presence, log_error

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        rotation, shift, presence, log_error = self._decode(*self(pixels))
        return (
            rotation,
            shift,
            torch.cat([presence.sigmoid(), log_error.exp() * _ERROR_DEGREES], 1),
        )

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        rotation, shift, presence, log_error = self._decode(*raw)
        chord = ((rotation - batch["rotation"]).square().sum(dim=(1, 2)) + 1e-5).sqrt()
        degrees = chord * (180 / torch.pi / 2**0.5)
        millimetres = ((shift - batch["shift"]).square().sum(dim=1) + 0.1).sqrt()
        # The logarithm makes the loss robust: gross errors do not swamp the small ones.
        pose_loss = 2 * (1 + degrees / 6).log() + (1 + millimetres / 10).log()
        error_loss = degrees.detach() / _ERROR_DEGREES * (-log_error[:, 0]).exp() + log_error[:, 0]
        present = batch["present"]
        presence_loss = functional.binary_cross_entropy_with_logits(
            presence[:, 0], present.nan_to_num(), reduction="none"
        )
        head_loss = (pose_loss + 0.1 * error_loss) * (present != 0)
        return (head_loss + 0.7 * presence_loss * ~present.isnan()).mean()


class HeadPoseTask(Task):
    """Learn from crops whose centre is off the head's, as the finder's and the tracker's are."""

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
            if facing < _AWAY_DEGREES:
                present = 1.0 if facing < _FACING_DEGREES else np.nan
        middle = (np.array(depth.shape[::-1]) - 1) / 2
        centre = camera.rays(middle[None])[0] * _WINDOW_MM * camera.fx / len(depth)
        if rng.random() < 0.3:
            keep_only_head(rng, depth, camera, centre)
        spread = 4.0 if held_out else (3.0, 5.0, 8.0, 14.0, 26.0)[rng.integers(5)]
        centre = centre + rng.normal(0, spread, 3) * (1, 1, 1.5)
        if not held_out and rng.random() < 0.03:
            # A hard negative: a crop of the neck, the chest or the air beside them.
            centre, present = centre + rng.normal((0, 1, 0), (1, 0.3, 1)) * 30 + (0, 150, 0), 0.0
        roll = 0 if held_out else rng.normal(0, 8)
        crop_frame = turned_towards(centre) @ from_angles(0, 0, roll)
        if rng.random() < 0.5:
            crop_frame, head = crop_frame @ _MIRROR, head @ np.diag([-1.0, 1, 1, 1])
        return {
            "pixels": self.crop.cut(DepthImage(depth, camera), centre, crop_frame),
            "rotation": (crop_frame.T @ head[:3, :3]).astype(np.float32),
            "shift": (crop_frame.T @ (head[:3, 3] - centre)).astype(np.float32),
            "present": np.array(present, np.float32),
        }

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        rotation, shift, head = predicted
        presence, _ = head.T
        present = truth["present"] == 1
        degrees = angle_between(rotation, truth["rotation"])[present]
        millimetres = np.linalg.norm(shift - truth["shift"], axis=1)[present]
        right = ((presence > 0.5) == present)[~np.isnan(truth["present"])]
        return {
            "rotations within 5 degrees": 100 * float(np.mean(degrees <= 5)),
            "positions within 10 mm": 100 * float(np.mean(millimetres <= 10)),
            "heads told from other things": 100 * float(right.mean()),
        }


def _render_window(rng: np.random.Generator, model: HeadModel) -> Render:
    """Render only the part of a frame around one head, centred on it."""
    z = np.exp(np.clip(rng.normal(np.log(1000), 0.5), np.log(380), np.log(2600)))
    position = np.append(rng.normal(0, (0.22, 0.16)), 1) * z
    # The crop is no finer than this, so more pixels would be wasted.
    side = int(min(rng.uniform(330, 640) * _WINDOW_MM / z, 128))
    focal = side * z / _WINDOW_MM
    cx, cy = (side - 1) / 2 - focal * position[:2] / z
    window = Camera(focal, focal, cx, cy, size=(side, side))
    return Render.of(random_scene(rng, model, _CAMERA, _PROBABILITIES, position), window)
