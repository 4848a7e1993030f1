"""Training the pose network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kinesic.body.video_input import VideoInput
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, WRISTS
from kinesic.training.engine.device_augmentation import mirrored_at_random, recoloured, shifted
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Locate, Network, Task, Teacher, no_teacher
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.calibration import fit_calibration
from kinesic.training.tasks.body.mining import emphasise_wrong_wrists, false_finds
from kinesic.training.tasks.body.people_pool import PeoplePool
from kinesic.training.tasks.body.pose_examples import MASK_STRIDE, BodyExamples
from kinesic.training.tasks.body.pose_network import PoseNetwork
from kinesic.training.tasks.body.teacher import PoseTeacher

_LEAST_WIDTH_PIXELS = 10.0
_MOST_SHIFT_PIXELS = 6


class BodyPoseTask(Task):
    skeleton = JOINTS

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.crop = recipe.body_crop
        self.video = VideoInput(**recipe.video.model_dump())
        pool = PeoplePool(recipe, data, _LEAST_WIDTH_PIXELS)
        self.examples = BodyExamples(Backgrounds(pool, data), self.crop, self.video)

    @staticmethod
    def network_for(recipe: Recipe) -> PoseNetwork:
        return PoseNetwork(recipe)

    def network(self) -> Network:
        network = PoseNetwork(self.recipe)
        network.has_annotator_offset[1:, self.examples.pool.joints_of_first_set()] = 1
        return network

    def teacher(self, locate: Locate, device: torch.device, precision: torch.dtype) -> Teacher:
        if self.recipe.teacher is None:
            return no_teacher
        return PoseTeacher(locate(self.recipe.teacher), device, precision)

    def mine(self, locate: Locate) -> None:
        models, examples = self.recipe.mining, self.examples
        if models.pose:
            emphasise_wrong_wrists(locate(models.pose), examples.pool)
        if models.finder:
            examples.negatives.false_finds = false_finds(
                locate(models.finder), examples.backgrounds
            )

    def varied(self, batch: Batch) -> Batch:
        per_joint = {"xy", "seen", "guesses", "guess_chances", "guess_seen"} & batch.keys()
        places = {"xy", "guesses"} & batch.keys()
        mirrored = {name: batch[name][:, OTHER_SIDE] for name in per_joint}
        for name in places:
            mirrored[name][:, :, 0] = self.crop.pixels - 1 - mirrored[name][:, :, 0]
        mirrored |= {name: batch[name].flip(2) for name in ("pixels", "mask")}
        batch = mirrored_at_random(batch, mirrored)

        reach = _MOST_SHIFT_PIXELS // MASK_STRIDE
        right, down = torch.randint(-reach, reach + 1, (2,)).tolist()
        batch["mask"] = shifted(batch["mask"], right, down)
        right, down = MASK_STRIDE * right, MASK_STRIDE * down
        for name in places:
            batch[name][:, :, 0] += right
            batch[name][:, :, 1] += down
        batch["pixels"] = recoloured(shifted(batch["pixels"], right, down))
        return batch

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
