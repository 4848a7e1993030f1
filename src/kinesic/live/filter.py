"""Smoothing that knows only the past: the one-euro filter of Casiez, Roussel and Vogel (2012)."""

import numpy as np

_RESTING_CUTOFF, _SPEED_CUTOFF = 1.0, 3.0
"""Hertz."""


class OneEuro:
    """For rows of coordinates. The faster a row moves, the less it is smoothed."""

    def __init__(self) -> None:
        self._time = -np.inf
        self._values = self._velocity = np.array(np.nan)

    def __call__(self, time: float, values: np.ndarray, unit: np.ndarray | float) -> np.ndarray:
        """A speed of one `unit` a second raises the cutoff by a hertz. NaN starts a row afresh."""
        step = min(max(time - self._time, 1e-4), 1.0)
        last = np.where(np.isnan(self._values), values, self._values)
        velocity = np.nan_to_num(self._velocity)
        velocity = velocity + _share(_SPEED_CUTOFF, step) * ((values - last) / step - velocity)
        cutoff = _RESTING_CUTOFF + np.linalg.norm(velocity, axis=-1, keepdims=True) / unit
        self._time, self._velocity = time, velocity
        self._values = last + _share(cutoff, step) * (values - last)
        return self._values.copy()


def _share(cutoff: np.ndarray | float, step: float) -> np.ndarray | float:
    return 1 / (1 + 1 / (2 * np.pi * cutoff * step))
