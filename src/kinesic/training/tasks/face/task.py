"""Training the face network."""

from pathlib import Path

import numpy as np

from kinesic.core.face import EXPRESSION, FACE
from kinesic.core.hand import HAND_POINTS
from kinesic.core.rotation import angle_between
from kinesic.datasets.landmarks import points_in_set
from kinesic.training.engine.recipe import Recipe, TrainingSet
from kinesic.training.engine.task import Example
from kinesic.training.tasks.face.covers import HandCovers
from kinesic.training.tasks.face.examples import FaceExamples
from kinesic.training.tasks.face.network import RIGHT_WITHIN_SIZES, FaceNetwork
from kinesic.training.tasks.face.subjects import of_bodies, of_face
from kinesic.training.tasks.hands.subjects import of_hand
from kinesic.training.tasks.parts.pool import SubjectPool
from kinesic.training.tasks.parts.task import LandmarkTask


class FaceTask(LandmarkTask):
    """The recipe's sets of hands are not learnt: their hands are put before the faces."""

    skeleton = FACE.skeleton.names
    right_within = RIGHT_WITHIN_SIZES

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        hand_sets = [source for source in recipe.data if _shows_hands(source, data)]
        self._sources = [at for at, source in enumerate(recipe.data) if source not in hand_sets]
        others = recipe.model_copy(update={"data": [recipe.data[at] for at in self._sources]})
        self.pool, hands = SubjectPool(others, data, len(self.skeleton), of_face, of_bodies), None
        if hand_sets:
            only_hands = recipe.model_copy(update={"data": hand_sets})
            hands = HandCovers(SubjectPool(only_hands, data, len(HAND_POINTS), of_hand, of_bodies))
        self.examples = FaceExamples(self.pool, hands, self.crop)

    @staticmethod
    def network_for(recipe: Recipe) -> FaceNetwork:
        return FaceNetwork(recipe)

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
    return 100 * int(np.sum(errors <= most)) / max(int(np.isfinite(errors).sum()), 1)


def _shows_hands(source: TrainingSet, data: Path) -> bool:
    if source.path is None or source.nobody:
        return False
    return points_in_set(data / source.path) == len(HAND_POINTS)
