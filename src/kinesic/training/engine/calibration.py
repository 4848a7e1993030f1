"""Fitting the line from a network's raw log odds to true ones."""

import numpy as np
from scipy.optimize import minimize

_PULL = 4.0
"""How strongly the line is held to the expected one."""


def fit_logistic(raw: np.ndarray, right: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The slope and intercept."""

    def surprise(line: np.ndarray) -> float:
        odds = line[0] * raw.astype(float) + line[1]
        misses = np.logaddexp(0, np.where(right, -odds, odds))
        return misses.sum() + _PULL * np.square(line - expected).sum()

    return minimize(surprise, expected, bounds=[(0.05, None), (None, None)]).x
