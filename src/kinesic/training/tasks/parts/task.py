"""Training a landmark network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.models.card import log_odds
from kinesic.parts.landmarks import LandmarkCrop
from kinesic.training.engine.calibration import fit_logistic
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.device_augmentation import recoloured, shifted
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Locate, Task, Teacher, no_teacher
from kinesic.training.tasks.parts.pool import SubjectPool

_MOST_SHIFT_PIXELS = 5


class LandmarkTask(Task):
    """A subclass makes the `pool` and the examples. See `LandmarkNetwork` for their fields."""

    right_within: ClassVar[float]
    """In sizes of the subject."""
    pool: SubjectPool

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.crop = LandmarkCrop(recipe.pixels, recipe.span)

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.crop)

    def load_all(self) -> None:
        self.pool.load_all()

    def teacher(self, locate: Locate, device: torch.device, precision: torch.dtype) -> Teacher:
        if self.recipe.teacher is None:
            return no_teacher
        stored = Checkpoint.read(path := locate(self.recipe.teacher))
        if stored.recipe.task != self.recipe.task:
            raise KinesicError(f"the teacher {path} is no {self.recipe.task} network")
        network, side = self.network_for(stored.recipe).eval(), stored.recipe.pixels
        stored.restore(network, [])
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        @torch.no_grad()
        def guesses(pixels: Tensor) -> Batch:
            planes = pixels.permute(0, 3, 1, 2).float()
            resized = functional.interpolate(planes, (side, side), mode="bilinear")
            with torch.autocast(device.type, precision, enabled=precision != torch.float32):
                xy = network(resized.permute(0, 2, 3, 1)).points[..., :2]
            return {"guesses": (xy + 0.5) * (self.crop.pixels / side) - 0.5}

        return guesses

    def varied(self, batch: Batch) -> Batch:
        right, down = torch.randint(-_MOST_SHIFT_PIXELS, _MOST_SHIFT_PIXELS + 1, (2,)).tolist()
        for name in {"points", "guesses"} & batch.keys():
            batch[name][..., 0] += right
            batch[name][..., 1] += down
        return batch | {"pixels": recoloured(shifted(batch["pixels"], right, down))}

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        error, within = errors_of(predicted, truth), self.right_within
        error, known = error[np.isfinite(error)], np.isfinite(truth["present"])
        agrees = (predicted[2] > 0.5) == (truth["present"] == 1)
        return {
            f"points within {within:g}": 100 * float(np.mean(error <= within)),
            f"points within {within / 2:g}": 100 * float(np.mean(error <= within / 2)),
            "presence": 100 * float(np.mean(agrees[known])),
        }

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        error = errors_of(predicted, truth)
        counts = np.isfinite(error) & (predicted[2] > 0.5)[:, None]
        raw, right = log_odds(predicted[1][counts]), error[counts] <= self.right_within
        return {"points": fit_logistic(raw, right, np.array([1.0, 0.0])).round(3).tolist()}


def errors_of(predicted: list[np.ndarray], truth: Example) -> np.ndarray:
    """(examples, points) in sizes, NaN where there is no label."""
    apart = predicted[0][..., :2] - truth["points"][..., :2]
    return np.linalg.norm(apart, axis=-1) / truth["size"][:, None]
