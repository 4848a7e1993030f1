"""Smoothing that knows only the past: the one-euro filter of Casiez, Roussel and Vogel (2012)."""

from dataclasses import replace

import numpy as np

from kinesic.core.channels import Points, Position, Rotation, Signals
from kinesic.core.rotation import nearest_rotation
from kinesic.core.series import Series

_RESTING_CUTOFF_HZ, _SPEED_CUTOFF_HZ = 1.0, 3.0
_UNITS = {Rotation: 0.15, Position: 25.0, Signals: 0.1}
"""For the filter: of a matrix's nine numbers, of millimetres, and of signals."""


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
        velocity = velocity + _alpha(_SPEED_CUTOFF_HZ, step) * ((values - last) / step - velocity)
        speed = np.linalg.norm(np.nan_to_num(velocity), axis=-1, keepdims=True)
        cutoff = _RESTING_CUTOFF_HZ + speed / unit
        self._time, self._velocity = time, velocity
        self._values = last + _alpha(cutoff, step) * (values - last)
        return self._values.copy()


def _alpha(cutoff: np.ndarray | float, step: float) -> np.ndarray | float:
    return 1 / (1 + 1 / (2 * np.pi * cutoff * step))


def filtered(one_euro: OneEuro, time: float, series: Series, size: float) -> Series:
    """One frame of a channel, smoothed as suits its kind. `size` is the subject's, in pixels."""
    channel, values = series.channel, series.values
    if isinstance(channel, Points):
        values = one_euro(time, values, size / 10)
    else:
        values = one_euro(time, values.ravel(), _UNITS[type(channel)]).reshape(values.shape)
    return replace(
        series, values=nearest_rotation(values) if isinstance(channel, Rotation) else values
    )
