"""The hand network and its task."""

from pathlib import Path

import numpy as np
from torch import Tensor

from kinesic.core.hand import HAND_POINTS, RIGHT_WITHIN_SIZES
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Locate
from kinesic.training.tasks.hands.examples import HandExamples
from kinesic.training.tasks.hands.mining import false_hands
from kinesic.training.tasks.hands.subjects import of_bodies, of_hand
from kinesic.training.tasks.parts.network import LandmarkNetwork, RawLandmarks, known_cross_entropy
from kinesic.training.tasks.parts.pool import SubjectPool
from kinesic.training.tasks.parts.task import LandmarkTask


class HandNetwork(LandmarkNetwork):
    outputs = ("points", "confidence", "presence", "is_right")

    def extra_outputs(self, raw: RawLandmarks) -> tuple[Tensor, ...]:
        return (raw.extras[:, 0].sigmoid(),)

    def extra_loss(self, raw: RawLandmarks, batch: Batch) -> Tensor:
        return 0.5 * known_cross_entropy(raw.extras[:, 0], batch["is_right"]).mean()


class HandsTask(LandmarkTask):
    skeleton = HAND_POINTS
    right_within = RIGHT_WITHIN_SIZES

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.pool = SubjectPool(recipe, data, len(HAND_POINTS), of_hand, of_bodies)
        self.examples = HandExamples(self.pool, self.crop)

    @staticmethod
    def network_for(recipe: Recipe) -> HandNetwork:
        return HandNetwork(recipe, len(HAND_POINTS), extras=1, right_within=RIGHT_WITHIN_SIZES)

    def mine(self, locate: Locate) -> None:
        if model := self.recipe.mining.pose:
            places = self.pool.subjects(), self.pool.empty_pictures()
            self.examples.false_hands = false_hands(locate(model), *places)

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        return self.examples.checking(rng) if held_out else self.examples.training(rng)
