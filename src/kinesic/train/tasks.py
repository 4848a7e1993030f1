"""The kinds of network that a recipe can name."""

from pathlib import Path

from kinesic.core.errors import KinesicError
from kinesic.train.body_finder import BodyFinderTask
from kinesic.train.body_pose import BodyPoseTask
from kinesic.train.head_finder import HeadFinderTask
from kinesic.train.head_pose import HeadPoseTask
from kinesic.train.recipe import Recipe
from kinesic.train.task import Task

TASKS: dict[str, type[Task]] = {
    "body-pose": BodyPoseTask,
    "body-finder": BodyFinderTask,
    "head-pose": HeadPoseTask,
    "head-finder": HeadFinderTask,
}


def task_for(recipe: Recipe, data: Path) -> Task:
    return task_type(recipe)(recipe, data)


def task_type(recipe: Recipe) -> type[Task]:
    if recipe.task not in TASKS:
        raise KinesicError(f"unknown task {recipe.task!r}: choose from {', '.join(TASKS)}")
    return TASKS[recipe.task]
