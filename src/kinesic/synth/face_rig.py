"""ICT-FaceKit's head at full detail, with iBUG's 68 points and expressions that people make."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kinesic.core.face import JAW, LEFT_BROW, RIGHT_BROW
from kinesic.synth.head_model import HeadModel
from kinesic.synth.ict import read_ict

SKIN_VERTICES = 11_248
"""The eyeballs come after these."""
SHAPES = {
    "brow_down": [2, 3], "brow_inner_up": [4, 5], "brow_outer_up": [6, 7], "cheek_puff": [8, 9],
    "cheek_raise": [10, 11], "blink": [14, 15], "look_down": [16, 17], "look_left": [19, 20],
    "look_right": [18, 21], "look_up": [22, 23], "squint": [24, 25], "eye_wide": [26, 27],
    "jaw_open": [30], "funnel": [37], "lower_lip_down": [39, 40], "pucker": [43],
    "smile": [49, 50], "stretch": [51, 52], "upper_lip_up": [53, 54],
}  # fmt: skip
"""FaceKit's expression shapes, numbered in the order of their names. Left comes before right."""
_MOUTH_SHAPES = range(28, 57)
_CHIN = 8
_BROW_DROP_MM = (3, 4, 4, 5, 6, 6, 5, 4, 4, 3)
"""FaceKit's brow points lie this much higher than those of 300-W's median face."""


@dataclass(frozen=True)
class FaceRig:
    model: HeadModel
    landmarks: np.ndarray
    """(68,): the vertex of each point."""

    @classmethod
    def read(cls, folder: Path) -> "FaceRig":
        """From a folder with the head model and `points_68.json`."""
        model = read_ict(folder)
        shapes = model.identity.astype(np.float32), model.expression.astype(np.float32)
        landmarks = json.loads((folder / "points_68.json").read_text(encoding="utf-8"))["points"]
        return cls(
            HeadModel(model.vertices, model.triangles, *shapes, model.nose_tip),
            _with_lower_brows(model.vertices, np.array(landmarks)),
        )

    def random_identity(self, rng: np.random.Generator) -> np.ndarray:
        """The vertices of a face at rest."""
        weights = rng.standard_normal(len(self.model.identity), np.float32) * rng.uniform(0.6, 1.1)
        face = self.model.vertices + np.tensordot(weights, self.model.identity, 1)
        return face * np.exp(rng.normal(0, 0.02, 3))

    def expressing(self, face: np.ndarray, weights: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(weights)
        return face + np.tensordot(weights[used], self.model.expression[used], 1)

    def random_expression(self, rng: np.random.Generator, one_sided: float = 0.15) -> np.ndarray:
        """A weight for each shape. Brows, eyes and mouth move independently.

        `one_sided` is the chance that a movement is mostly of one side, as a wink is.
        """
        weights = np.zeros(len(self.model.expression), np.float32)

        def move(*names: str, most: float = 1.0, least: float = 0.0) -> None:
            sides = np.ones(2)
            if rng.random() < one_sided:
                sides = rng.permutation([1, rng.uniform(0, 0.4)])
            amount = rng.uniform(least, most)
            for name in names:
                shapes = SHAPES[name]
                weights[shapes] = amount * (sides if len(shapes) == 2 and "look" not in name else 1)

        brows, eyes, mouth = rng.random(3)
        if brows < 0.3:
            move("brow_inner_up", "brow_outer_up", most=1.2)
        elif brows < 0.37:
            move("brow_inner_up")
        elif brows < 0.6:
            move("brow_down", most=1.2)
        move(str(rng.choice(["look_left", "look_right"])), most=0.7)
        if eyes < 0.2:
            move("blink", least=0.95)
        elif eyes < 0.4:
            move("blink")
        else:
            move(str(rng.choice(["look_down", "look_up", "eye_wide", "squint"])), most=0.8)
        if mouth < 0.25:
            move("smile", "cheek_raise")
            move("upper_lip_up", "lower_lip_down", most=0.5)
        elif mouth < 0.4:
            move(str(rng.choice(["pucker", "funnel"])))
        elif mouth < 0.5:
            move(str(rng.choice(["stretch", "cheek_puff"])))
        elif mouth < 0.75:
            weights[rng.choice(_MOUTH_SHAPES, 3)] = rng.uniform(0, 0.6, 3)
        if rng.random() < 0.4:
            weights[SHAPES["jaw_open"]] = rng.random() ** 2
        return weights

    def pictured_points(self, pixels: np.ndarray) -> np.ndarray:
        """The 68 points among all projected vertices, with the jaw on the face's outline.

        That is where 300-W puts the jaw points that the cheek hides.
        """
        points = pixels[self.landmarks]
        down = points[_CHIN] - points[27]
        to_left = np.array([down[1], -down[0]])
        for point, strip in self._cheek_strips.items():
            outwards = to_left if point > _CHIN else -to_left
            points[point] = pixels[strip[np.argmax(pixels[strip] @ outwards)]]
        return points

    @cached_property
    def _cheek_strips(self) -> dict[int, np.ndarray]:
        """For each jaw point, the vertices at its height that lie before it on the cheek."""
        x, y, z = self.model.vertices[:SKIN_VERTICES].T
        strips = {}
        for point in JAW:
            if point != _CHIN:
                at = self.landmarks[point]
                on_cheek = (x / x[at] > 0.45) & (np.abs(y - y[at]) < 2.5) & (z <= z[at])
                strips[point] = np.flatnonzero(on_cheek)
        return strips


def _with_lower_brows(vertices: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    for point, drop in zip([*RIGHT_BROW, *LEFT_BROW], _BROW_DROP_MM, strict=True):
        offsets = vertices - vertices[landmarks[point]] - (0, drop, 0)
        landmarks[point] = np.argmin(np.linalg.norm(offsets * (1, 1, 0.3), axis=1))
    return landmarks
