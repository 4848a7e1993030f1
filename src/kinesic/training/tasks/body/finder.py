"""Training the person finder."""

from pathlib import Path
from typing import Any

import numpy as np

from kinesic.body.crop import FINDER_POINT_ABOVE_NECK
from kinesic.training.engine.device_augmentation import mirrored_at_random, recoloured
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.networks.finder import FinderNetwork, finder_figures
from kinesic.training.networks.layers import STRIDE
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.finder_examples import SHOULDER_PIXELS, FinderExamples
from kinesic.training.tasks.body.people_pool import PeoplePool


class BodyFinderTask(Task):
    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.examples = self._examples(data)

    def _examples(self, data: Path) -> FinderExamples:
        return FinderExamples(Backgrounds(PeoplePool(self.recipe, data), data), self.recipe.pixels)

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        return FinderNetwork(recipe)

    def varied(self, batch: Batch) -> Batch:
        mirrored = {name: batch[name].flip(-1) for name in ("heat", "weight", "boxes")}
        mirrored["boxes"][:, 0] *= -1
        batch = mirrored_at_random(batch, mirrored | {"pixels": batch["pixels"].flip(2)})
        return batch | {"pixels": recoloured(batch["pixels"])}

    def load_all(self) -> None:
        self.examples.pool.load_all()

    def preprocessing(self) -> dict[str, Any]:
        return {
            "stride": STRIDE,
            "above_neck": FINDER_POINT_ABOVE_NECK,
            "shoulder_pixels": SHOULDER_PIXELS,
        }

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        return self.examples.example(rng, held_out)

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        return finder_figures(predicted, truth)
