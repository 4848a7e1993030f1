"""The kinds of network that a recipe can name."""

from pathlib import Path

import torch

from kinesic.core.errors import KinesicError
from kinesic.models.model import BODY_REGRESSION, HEAD_REGRESSION
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Task
from kinesic.training.tasks.body.finder import BodyFinderTask
from kinesic.training.tasks.body.pose import BodyPoseTask
from kinesic.training.tasks.body.verifier import BodyVerifierTask
from kinesic.training.tasks.face.task import FaceTask
from kinesic.training.tasks.face_finder.task import FaceFinderTask
from kinesic.training.tasks.hands.task import HandsTask
from kinesic.training.tasks.head.finder import HeadFinderTask
from kinesic.training.tasks.head.pose import HeadPoseTask
from kinesic.training.tasks.papers.body_regression import BodyRegressionTask
from kinesic.training.tasks.papers.head_regression import HeadRegressionTask

TASKS: dict[str, type[Task]] = {
    "body-pose": BodyPoseTask,
    "body-finder": BodyFinderTask,
    "body-verifier": BodyVerifierTask,
    "face": FaceTask,
    "hands": HandsTask,
    "face-finder": FaceFinderTask,
    "head-pose": HeadPoseTask,
    "head-finder": HeadFinderTask,
    BODY_REGRESSION: BodyRegressionTask,
    HEAD_REGRESSION: HeadRegressionTask,
}


def task_for(recipe: Recipe, data: Path) -> Task:
    return task_type(recipe)(recipe, data)


def count_weights(recipe: Recipe) -> int:
    """A forest has none, and counts the numbers that its trees may hold."""
    with torch.device("meta"):
        network = task_type(recipe).network_for(recipe)
    return sum(w.numel() for w in list(network.parameters()) or network.state_dict().values())


def task_type(recipe: Recipe) -> type[Task]:
    if recipe.task not in TASKS:
        raise KinesicError(f"unknown task {recipe.task!r}: choose from {', '.join(TASKS)}")
    if (recipe.regression is None) == (recipe.task in (BODY_REGRESSION, HEAD_REGRESSION)):
        raise KinesicError("the regression tasks, and no others, need a [regression] table")
    return TASKS[recipe.task]
