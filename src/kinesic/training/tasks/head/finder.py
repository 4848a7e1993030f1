"""Training the head finder, on whole rendered frames."""

from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.camera import Camera
from kinesic.head.crop import HEAD_SIZE, finder_input
from kinesic.synth.head_model import HeadModel
from kinesic.synth.rooms import SceneProbabilities, random_scene
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Example, Network, Task
from kinesic.training.networks.finder import FinderNetwork, finder_figures, finder_targets
from kinesic.training.networks.layers import STRIDE
from kinesic.training.tasks.head.scenes import HeadScenes, Render, facing_angle, keep_only_head

FOCAL = 150.0
"""Every frame is scaled to this focal length, so that a head's size follows from its depth."""
_PROBABILITIES = SceneProbabilities(
    nobody=0.18, other_people=0.4, hand=0.7, headrest=0.55, turned_away=0.03, arm=0.15
)
_MAX_FACING_DEGREES, _MAX_SHIFT_PIXELS = 110, 6


class HeadFinderTask(Task):
    """Learn a heat map of head centres. A box is x, y and size in pixels."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.scenes = HeadScenes(recipe, data, self._render)

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        return FinderNetwork(recipe)

    def preprocessing(self) -> dict[str, Any]:
        return {"stride": STRIDE, "focal": FOCAL}

    def _render(self, rng: np.random.Generator, model: HeadModel) -> Render:
        side = self.recipe.pixels
        focal = FOCAL * np.exp(rng.normal(0, 0.05))
        cx, cy = side / 2 + rng.normal(0, (0.25, 0.15)) * FOCAL
        camera = Camera(focal, focal, cx, cy, size=(side, side))
        return Render.of(random_scene(rng, model, camera, _PROBABILITIES), camera)

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        render = self.scenes.draw(rng, held_out)
        camera, depth, heads = render.camera, render.measured(rng), render.heads
        side = len(depth)
        if len(heads) == 1 and rng.random() < 0.3:
            keep_only_head(rng, depth, camera, heads[0, :3, 3])
        elif not len(heads) and rng.random() < 0.2:
            keep_only_head(rng, depth, camera, camera.rays(rng.uniform(0, side, (1, 2)))[0] * 900)
        centres = heads[:, :3, 3]
        boxes = np.column_stack([camera.project(centres), camera.fx * HEAD_SIZE / centres[:, 2]])
        # Mask heads that face away out of the loss: they are neither targets nor background.
        facing = np.array([facing_angle(head) < _MAX_FACING_DEGREES for head in heads], bool)
        if rng.random() < 0.5:
            depth, boxes[:, 0] = depth[:, ::-1], side - 1 - boxes[:, 0]
        shift = rng.integers(-_MAX_SHIFT_PIXELS, _MAX_SHIFT_PIXELS + 1, 2) * (rng.random() < 0.7)
        left, top = _MAX_SHIFT_PIXELS - shift
        depth = np.pad(depth, _MAX_SHIFT_PIXELS, "edge")[top : top + side, left : left + side]
        boxes[:, :2] += shift
        cells = np.indices((side // STRIDE,) * 2)[::-1].transpose(1, 2, 0) * STRIDE + STRIDE / 2
        in_loss = np.ones(cells.shape[:2], bool)
        for x, y, size in boxes[~facing]:
            in_loss &= np.linalg.norm(cells - (x, y), axis=-1) > size
        pixels = finder_input(depth.astype(np.float32), FOCAL, (side, side))
        return finder_targets(boxes[facing], in_loss) | {"pixels": pixels}

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        return finder_figures(predicted, truth)
