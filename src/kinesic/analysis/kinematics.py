"""Derivatives that do not depend on the frame rate."""

import functools
import math

import numpy as np

from kinesic.results.timeline import usual_step

_SIGMAS_SECONDS = (0.04, 0.055, 0.07)
"""The width of the Gaussian window for velocity, acceleration and jerk."""
_DEGREE = 4


def derivatives(time: np.ndarray, values: np.ndarray, orders: int) -> np.ndarray:
    """Of a polynomial fitted around each frame of an unbroken run. NaN if the run is too short."""
    rates = np.full((orders, *values.shape), np.nan)
    if len(time) < 3 or time[-1] <= time[0]:
        return rates
    step = max(usual_step(time), (time[-1] - time[0]) / len(time) / 4, 1e-3)
    if step > _SIGMAS_SECONDS[0] and np.ptp(np.diff(time)) > step / 10:
        # Resampling uneven frames on a grid as coarse as they are would flatten their peaks.
        step /= 2
    grid, step = np.linspace(
        time[0], time[-1], round((time[-1] - time[0]) / step) + 1, retstep=True
    )
    if len(grid) < 3:
        return rates
    even = np.stack([np.interp(grid, time, axis - axis[0]) for axis in values.T])
    for order in range(1, min(orders, len(time) - 2) + 1):
        kernel = _kernel(order, round(max(_SIGMAS_SECONDS[order - 1] / step, 0.6), 2)) / step**order
        reach = len(kernel) // 2
        # Odd reflection at the ends continues both a steady motion and a rest.
        padded = np.pad(even, ((0, 0), (reach, reach)), "reflect", reflect_type="odd")
        for axis, along in enumerate(padded):
            rates[order - 1, :, axis] = np.interp(time, grid, np.correlate(along, kernel))
    return rates


@functools.cache
def _kernel(order: int, sigma: float) -> np.ndarray:
    reach = max(math.ceil(3 * sigma), _DEGREE // 2)
    steps = np.arange(-reach, reach + 1.0)
    weights = np.exp(-np.square(steps / sigma) / 4)
    degree = 2 if order == 1 else _DEGREE
    fit = np.linalg.pinv(np.vander(steps, degree + 1, increasing=True) * weights[:, None]) * weights
    return fit[order] * math.factorial(order)
