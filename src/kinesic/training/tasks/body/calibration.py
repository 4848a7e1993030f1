"""Turning a pose network's raw confidence into the chance of being within 0.2 shoulder widths."""

import numpy as np

from kinesic.body.visibility import LEAST_VISIBILITY
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, RIGHT_WITHIN
from kinesic.models.card import log_odds
from kinesic.training.engine.calibration import fit_logistic
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Example


def labelled_by_people(recipe: Recipe, truth: Example) -> np.ndarray:
    """Which examples count: all of them, if every set is model-labelled."""
    chosen = ~np.array([source.model_labelled for source in recipe.data])[truth["source"]]
    return chosen if chosen.any() else ~chosen


def fit_calibration(
    recipe: Recipe, predicted: list[np.ndarray], truth: Example
) -> dict[str, list[float]]:
    """For each joint, the slope and intercept of a line from raw to true log odds."""
    joints, visible = predicted[:2]
    error = np.linalg.norm(joints[..., :2] - truth["xy"], axis=-1) / truth["width"][:, None]
    counts = (truth["seen"] == 1) & (visible >= LEAST_VISIBILITY)
    counts &= labelled_by_people(recipe, truth)[:, None]
    raw, right = log_odds(joints[..., 2]), error <= RIGHT_WITHIN
    common = fit_logistic(raw[counts], right[counts], np.array([1.0, 0.0]))
    lines = {}
    for at, name in enumerate(JOINTS):
        own = counts & np.isin(np.arange(len(JOINTS)), [at, OTHER_SIDE[at]])
        lines[name] = fit_logistic(raw[own], right[own], common).round(3).tolist()
    return lines
