"""Derivatives that do not depend on the frame rate."""

import functools
import math

import cv2
import numpy as np

from kinesic.analysis.spans import Spans
from kinesic.results.timeline import usual_step

_SIGMAS_SECONDS = (0.04, 0.055, 0.07)
"""The width of the Gaussian window for velocity, acceleration and jerk."""
_DEGREE = 4
_ROUNDING_SECONDS = 3e-6
"""Of stored times. Steps that differ by less are even."""


class Sampling:
    """The times of some frames, which of them follow a break, and the step to resample them by."""

    def __init__(self, time: np.ndarray, breaks: np.ndarray) -> None:
        self.time, self.breaks = time, breaks
        steps = np.diff(time)[~breaks[1:]]
        steps = steps if len(steps) else np.zeros(1)
        self.step = max(usual_step(np.append(0, np.cumsum(steps))), steps.mean() / 4, 1e-3)
        self.is_even = bool(np.abs(steps - self.step).max() < _ROUNDING_SECONDS)
        if self.step > _SIGMAS_SECONDS[0] and np.ptp(steps) > self.step / 10:
            # Resampling uneven frames on a grid as coarse as they are would flatten their peaks.
            self.step /= 2


def derivatives(sampling: Sampling, values: np.ndarray, orders: int) -> np.ndarray:
    """(orders, frames, axes), of a polynomial fitted around each frame of each unbroken run.

    They are NaN where a run is too short.
    """
    time, axes = sampling.time, np.ascontiguousarray(values.T, np.result_type(values, np.float32))
    rates = np.full((orders, *axes.shape), np.nan, np.float32)
    runs = Spans.of_runs(np.isfinite(axes).all(axis=0), sampling.breaks)
    seconds = time[runs.stops - 1] - time[runs.starts]
    counts = runs.lengths if sampling.is_even else np.rint(seconds / sampling.step).astype(int) + 1
    usable = (runs.lengths >= 3) & (counts >= 3)
    runs, seconds, counts = runs[usable], seconds[usable], counts[usable]
    if not len(runs):
        return rates.transpose(0, 2, 1)
    # All runs lie on one line, each with room on both sides for the widest kernel.
    kernels = [_kernel(order, sampling.step) for order in range(1, orders + 1)]
    reach, steps = len(kernels[-1]) // 2, seconds / (counts - 1)
    stops = np.cumsum(counts + 2 * reach) - reach
    grid, lines = Spans(stops - counts, stops), np.empty((len(axes), stops[-1] + reach), axes.dtype)
    in_run, on_grid = runs.mask(len(time)), grid.mask(lines.shape[1])
    if not sampling.is_even:
        along = (grid.frames - grid.repeated(grid.starts)) * grid.repeated(steps)
        times, grid_times = time[in_run], grid.repeated(time[runs.starts]) + along
    for axis, line in zip(axes, lines, strict=True):
        moved = axis[in_run] - runs.repeated(axis[runs.starts])
        line[on_grid] = moved if sampling.is_even else np.interp(grid_times, times, moved)
    _reflect(lines, grid, reach)
    for order, kernel in enumerate(kernels, 1):
        per_second = np.where(runs.lengths >= order + 2, steps**-order, np.nan).astype(np.float32)
        per_second = runs.repeated(per_second)
        for rate, line in zip(rates[order - 1], cv2.filter2D(lines, -1, kernel[None]), strict=True):
            fitted = line[on_grid]
            fitted = fitted if sampling.is_even else np.interp(times, grid_times, fitted)
            rate[in_run] = fitted * per_second
    return rates.transpose(0, 2, 1)


def _reflect(lines: np.ndarray, runs: Spans, reach: int) -> None:
    """Extend runs that begin at 0 by odd reflection, which continues a steady motion or a rest."""
    first, last = runs.starts[:, None], runs.lengths[:, None] - 1
    steps = np.arange(1, reach + 1)
    outside = np.hstack([0 * last - steps, last + steps])
    periods, within = np.divmod(outside + last, 2 * last)
    within -= last
    mirrored = np.sign(within) * lines[:, first + np.abs(within)]
    lines[:, first + outside] = mirrored + 2 * periods * lines[:, first + last]


def _kernel(order: int, step: float) -> np.ndarray:
    return _fitted_kernel(order, round(max(_SIGMAS_SECONDS[order - 1] / step, 0.6), 2))


@functools.cache
def _fitted_kernel(order: int, sigma: float) -> np.ndarray:
    reach = max(math.ceil(3 * sigma), _DEGREE // 2)
    steps = np.arange(-reach, reach + 1.0)
    weights = np.exp(-np.square(steps / sigma) / 4)
    degree = 2 if order == 1 else _DEGREE
    fit = np.linalg.pinv(np.vander(steps, degree + 1, increasing=True) * weights[:, None]) * weights
    return fit[order] * math.factorial(order)


def norms(vectors: np.ndarray) -> np.ndarray:
    """Like `np.linalg.norm` over the last axis, but quicker where that is short."""
    return np.sqrt(sum(np.square(vectors[..., axis]) for axis in range(vectors.shape[-1])))
