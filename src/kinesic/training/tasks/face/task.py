"""The face network and its task."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinesic.core.face import EXPRESSION, FACE
from kinesic.core.hand import HAND_POINTS
from kinesic.core.rotation import angle_between
from kinesic.datasets.landmarks import points_in_set
from kinesic.training.engine.recipe import Recipe, TrainingSet
from kinesic.training.engine.task import Batch, Example
from kinesic.training.tasks.face.covers import HandCovers
from kinesic.training.tasks.face.examples import FaceExamples
from kinesic.training.tasks.face.subjects import of_bodies, of_face
from kinesic.training.tasks.hands.subjects import of_hand
from kinesic.training.tasks.parts.network import LandmarkNetwork, RawLandmarks, known_cross_entropy
from kinesic.training.tasks.parts.pool import SubjectPool
from kinesic.training.tasks.parts.task import LandmarkTask

RIGHT_WITHIN_SIZES = 0.06
"""About a tenth of the distance between the eyes' outer corners."""
_ROTATION, _SIGNALS, _UNCOVERED = slice(0, 6), slice(6, 13), slice(13, 15)
_POINTS = len(FACE.skeleton.names)
_SIGNAL_WEIGHTS = (1.0, 1.0, 0.7, 0.7, 0.7, 1.0, 0.7)
_CHORD_SCALE = 0.15
"""The distance between two rotation matrices that are 6 degrees apart."""


class FaceNetwork(LandmarkNetwork):
    outputs = ("points", "confidence", "presence", "rotation", "signals", "uncovered")

    def extra_outputs(self, raw: RawLandmarks) -> tuple[Tensor, ...]:
        extras = raw.extras
        return _rotation(extras), extras[:, _SIGNALS].clamp(0, 1), extras[:, _UNCOVERED].sigmoid()

    def extra_loss(self, raw: RawLandmarks, batch: Batch) -> Tensor:
        extras, rotation, signals = raw.extras, batch["rotation"], batch["signals"]
        chord = ((_rotation(extras) - rotation.nan_to_num()).square().sum(dim=(1, 2)) + 1e-4).sqrt()
        rotation_loss = (chord / _CHORD_SCALE).log1p() * ~rotation[:, 0, 0].isnan()
        truth = signals.nan_to_num()
        apart = functional.smooth_l1_loss(extras[:, _SIGNALS], truth, reduction="none", beta=0.05)
        signal_loss = (apart * ~signals.isnan()) @ apart.new_tensor(_SIGNAL_WEIGHTS)
        cover_loss = known_cross_entropy(extras[:, _UNCOVERED], batch["uncovered"])
        return 1.5 * rotation_loss.mean() + 1.2 * signal_loss.mean() + 0.4 * cover_loss.mean()


def _rotation(extras: Tensor) -> Tensor:
    """From six numbers: the head's y and z axes, which zeros leave facing the camera."""
    down, back = (extras[:, _ROTATION] + extras.new_tensor([0, 1, 0, 0, 0, 1])).split(3, dim=1)
    down = functional.normalize(down)
    back = functional.normalize(back - (back * down).sum(dim=1, keepdim=True) * down)
    return torch.stack([torch.cross(down, back, dim=1), down, back], dim=2)


class FaceTask(LandmarkTask):
    """The recipe's sets of hands are not learnt: their hands are put before the faces."""

    skeleton = FACE.skeleton.names
    right_within = RIGHT_WITHIN_SIZES

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        hand_sets = [source for source in recipe.data if _shows_hands(source, data)]
        self._sources = [at for at, source in enumerate(recipe.data) if source not in hand_sets]
        others = recipe.model_copy(update={"data": [recipe.data[at] for at in self._sources]})
        self.pool, hands = SubjectPool(others, data, _POINTS, of_face, of_bodies), None
        if hand_sets:
            only_hands = recipe.model_copy(update={"data": hand_sets})
            hands = HandCovers(SubjectPool(only_hands, data, len(HAND_POINTS), of_hand, of_bodies))
        self.examples = FaceExamples(self.pool, hands, self.crop)

    @staticmethod
    def network_for(recipe: Recipe) -> FaceNetwork:
        return FaceNetwork(recipe, _POINTS, _UNCOVERED.stop, RIGHT_WITHIN_SIZES)

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        example = self.examples.checking(rng) if held_out else self.examples.training(rng)
        return example | {"source": np.array(self._sources[int(example["source"])])}

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        degrees = angle_between(predicted[3], truth["rotation"])
        apart = np.abs(predicted[4] - truth["signals"].clip(0, 1))
        closure = [at for at, label in enumerate(EXPRESSION.labels) if label.endswith("closure")]
        return super().figures(predicted, truth) | {
            "rotations within 5°": _percent_within(degrees, 5),
            "signals within 0.1": _percent_within(apart, 0.1),
            "eye closures within 0.25": _percent_within(apart[:, closure], 0.25),
        }


def _percent_within(errors: np.ndarray, most: float) -> float:
    return 100 * np.count_nonzero(errors <= most) / max(np.count_nonzero(np.isfinite(errors)), 1)


def _shows_hands(source: TrainingSet, data: Path) -> bool:
    if source.path is None or source.nobody:
        return False
    return points_in_set(data / source.path) == len(HAND_POINTS)
