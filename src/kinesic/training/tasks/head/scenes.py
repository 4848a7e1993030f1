"""Renders for training the head networks. Each is cached, and gets new noise at every use."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError
from kinesic.synth.head_model import HeadModel
from kinesic.synth.ict import load_ict
from kinesic.synth.scene import Scene
from kinesic.synth.sensor import Sensor
from kinesic.synth.simple_head import simple_head
from kinesic.training.engine.recipe import Recipe

_STORED_UNIT_MM = 0.25


@dataclass(frozen=True)
class Render:
    """A scene without noise, as one camera sees it."""

    stored: np.ndarray
    """(height, width): depth as uint16, to save memory."""
    material: np.ndarray
    camera: Camera
    heads: np.ndarray
    """(heads, 4, 4): the true poses."""

    @classmethod
    def of(cls, scene: Scene, camera: Camera) -> "Render":
        depth, material = scene.render(camera)
        stored = np.minimum(depth / _STORED_UNIT_MM + 0.5, 2**16 - 1).astype(np.uint16)
        return cls(stored, material, camera, np.reshape(scene.heads, (-1, 4, 4)))

    def measured(self, rng: np.random.Generator) -> np.ndarray:
        """Depth (height, width) in millimetres, with the noise of a random sensor."""
        depth = self.stored * np.float32(_STORED_UNIT_MM)
        return Sensor.random(rng).measure(rng, depth, self.material, self.camera.fx)


class HeadScenes:
    """The scenes of a recipe's data sets, which `render` makes on first use."""

    def __init__(
        self, recipe: Recipe, data: Path, render: Callable[[np.random.Generator, HeadModel], Render]
    ) -> None:
        if not all(source.scenes for source in recipe.data):
            raise KinesicError("each data set of a head recipe needs a number of scenes")
        self.recipe, self.render = recipe, render
        self.models = [load_ict(data / s.path) if s.path else simple_head() for s in recipe.data]
        self.cumulative = np.cumsum([source.share for source in recipe.data])
        self._cached_render = functools.cache(self._render)

    def draw(self, rng: np.random.Generator, held_out: bool) -> Render:
        """A random render. Held-out ones come from seeds that training never uses."""
        source = int(np.searchsorted(self.cumulative, rng.random() * self.cumulative[-1]))
        count = self.recipe.data[source].scenes
        if held_out:
            return self._render(source, count + int(rng.integers(2**40)))
        return self._cached_render(source, int(rng.integers(count)))

    def _render(self, source: int, number: int) -> Render:
        rng = np.random.default_rng([self.recipe.seed, source, number])
        return self.render(rng, self.models[source])


def keep_only_head(
    rng: np.random.Generator, depth: np.ndarray, camera: Camera, head: np.ndarray
) -> None:
    """Erase `depth` in place outside a box around the point `head`, as many published sets do."""
    margins = rng.uniform((80, 115, 80, 85), (190, 230, 190, 240))
    if rng.random() < 0.3:  # As at the frame's edge.
        margins = np.where(np.arange(4) == rng.integers(4), rng.uniform(60, 120), 1e4)
    margins *= camera.fx / head[2]
    centre = camera.project(head)
    left, top = (centre - margins[:2]).clip(0).astype(int)
    right, bottom = (centre + margins[2:]).clip(0).astype(int)
    depth[:top], depth[bottom:], depth[:, :left], depth[:, right:] = 0, 0, 0, 0
    if rng.random() < 0.5:
        depth[depth > head[2] + rng.uniform(90, 300)] = 0


def facing_angle(head: np.ndarray) -> float:
    """Degrees between where a head looks and the way to the camera."""
    cosine = head[:3, 2] @ head[:3, 3] / np.linalg.norm(head[:3, 3])
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
