"""Training the pose network."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kinesic.body.video_input import VideoInput
from kinesic.core.skeleton import JOINTS, WRISTS
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.tasks.body.calibration import fit_calibration
from kinesic.training.tasks.body.people_pool import PeoplePool
from kinesic.training.tasks.body.pose_examples import BodyExamples
from kinesic.training.tasks.body.pose_network import PoseNetwork
from kinesic.training.tasks.body.teacher import Teacher


class BodyPoseTask(Task):
    skeleton = JOINTS

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.crop = recipe.body_crop
        self.video = VideoInput(**recipe.video.model_dump())
        self.examples = BodyExamples(PeoplePool(recipe, data), self.crop, self.video)

    @staticmethod
    def network_for(recipe: Recipe) -> PoseNetwork:
        return PoseNetwork(recipe)

    def network(self) -> Network:
        network = PoseNetwork(self.recipe)
        network.has_own_habit[1:, self.examples.pool.joints_of_first_set()] = 1
        return network

    def teacher(
        self, data: Path, device: torch.device, precision: torch.dtype
    ) -> Callable[[Tensor], Batch]:
        if self.recipe.teacher is None:
            return super().teacher(data, device, precision)
        return Teacher(data / self.recipe.teacher, device, precision)

    def load_all(self) -> None:
        self.examples.pool.load_all()

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.crop) | {"video": asdict(self.video)}

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        return self.examples.checking(rng) if held_out else self.examples.training(rng)

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        return fit_calibration(self.recipe, predicted, truth)

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        joints, visible = predicted[:2]
        error = np.linalg.norm(joints[..., :2] - truth["xy"], axis=-1) / truth["width"][:, None]
        error[visible < 0.5] = np.inf
        scored = truth["seen"] == 1
        return {
            "joints within 0.2": 100 * float(np.mean(error[scored] <= 0.2)),
            "wrists within 0.2": 100 * float(np.mean(error[:, WRISTS][scored[:, WRISTS]] <= 0.2)),
            "joints within 0.1": 100 * float(np.mean(error[scored] <= 0.1)),
        }
