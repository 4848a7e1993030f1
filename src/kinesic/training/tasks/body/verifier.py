"""Training the verifier, which says whether one of the finder's candidates is a person."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from kinesic.training.engine.device_augmentation import mirrored_at_random, recoloured
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Locate, Network, Task
from kinesic.training.networks.layers import convolution, normalised
from kinesic.training.networks.mobilenet import CHANNELS, MobileNet
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.mining import false_finds
from kinesic.training.tasks.body.negatives import BodyNegatives
from kinesic.training.tasks.body.people_pool import PeoplePool
from kinesic.training.tasks.body.pose_examples import nudged

_LEAST_WIDTH_PIXELS = 8.0
_FALSE_FIND_SHARE = 0.65


class VerifierNetwork(Network):
    outputs = ("person",)
    has_outliers = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.trunk = MobileNet(recipe.network.pretrained)
        self.squeeze = convolution(CHANNELS[-1], recipe.network.head, kernel=1)
        self.classifier = nn.Linear(recipe.network.head * (recipe.pixels // 32) ** 2, 1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        *_, coarse = self.trunk(normalised(pixels))
        return (self.classifier(self.squeeze(coarse).flatten(1))[:, 0],)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self(pixels)[0].sigmoid(),)

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        return functional.binary_cross_entropy_with_logits(raw[0].float(), batch["person"])


class BodyVerifierTask(Task):
    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.pool = PeoplePool(recipe, data, _LEAST_WIDTH_PIXELS)
        self.backgrounds = Backgrounds(self.pool, data)
        self.negatives = BodyNegatives(self.backgrounds, recipe.body_crop, _FALSE_FIND_SHARE)

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        return VerifierNetwork(recipe)

    def mine(self, locate: Locate) -> None:
        if finder := self.recipe.mining.finder:
            self.negatives.false_finds = false_finds(locate(finder), self.backgrounds)

    def varied(self, batch: Batch) -> Batch:
        batch = mirrored_at_random(batch, {"pixels": batch["pixels"].flip(2)})
        return batch | {"pixels": recoloured(batch["pixels"])}

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.recipe.body_crop)

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        if rng.random() < 0.55:
            return {"pixels": self.negatives.draw(rng), "person": np.zeros((), np.float32)}
        person = self.pool.draw(rng, held_out)
        picture, box = self.pool.pixels(person)[0], nudged(rng, person.box, 0.11, 0.17)
        if rng.random() < 0.15:
            # A close-up, whose frame ends near the neck.
            picture = picture[: max(int(person.box[1] + box[2] * rng.uniform(-0.2, 0.5)), 8)]
        pixels = self.negatives.photographed(rng, picture, box)
        return {"pixels": pixels, "person": np.ones((), np.float32)}

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        right, people = (predicted[0] > 0.5) == truth["person"], truth["person"] == 1
        return {
            "people accepted": 100 * float(right[people].mean()),
            "others refused": 100 * float(right[~people].mean()),
        }
