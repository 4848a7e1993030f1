"""Repairing, filling and smoothing each kind of channel, for one person within one shot."""

from typing import NamedTuple

import numpy as np

from kinesic.core.blocks import blocks, by_blocks
from kinesic.core.channels import Points, Position, Rotation, Signals
from kinesic.core.rotation import angle_between, nearest_rotation
from kinesic.core.series import Series
from kinesic.core.skeleton import Skeleton
from kinesic.tracking.smooth import fill_gaps, noise_of, smoothed


class _Limits(NamedTuple):
    """In the units of the values. `smoothed` says what a tolerance and a stride are."""

    least_tolerance: float
    most_tolerance: float
    stride: float


_DEGREE = np.radians(1) * np.sqrt(2)
"""The distance between two rotation matrices that are a degree apart."""
_LIMITS = {
    Rotation: _Limits(0.5 * _DEGREE, 5 * _DEGREE, 30 * _DEGREE),
    Position: _Limits(1.0, 8.0, 80.0),
    Signals: _Limits(0.01, 0.05, 0.2),
}
_POINT_LIMITS, _FINE_POINT_TOLERANCE = _Limits(0.03, 0.06, 0.3), 0.015
"""In sizes of the subject."""
_LONGEST_STEP_SECONDS = 0.11
"""Between frames that are further apart, a jump may well be real."""
_GLITCH_DEGREES, _GLITCH_SECONDS = 15, 0.15
_GLITCH_SIZES, _SURE_LEAP, _SURE_GLIMPSE = 0.3, 0.95, 0.7
"""How far a point must leap, and the confidences above which it is believed all the same."""
_VALUES_AT_ONCE = 8000


def smooth_series(
    time: np.ndarray, series: Series, size: float = np.nan, repeats: np.ndarray | None = None
) -> None:
    """Work in place. Points need the subject's `size` in pixels, such as the shoulder width.

    Frames that are `repeats` have no say, and get the result of the frame that they repeat.
    """
    if len(time) < 3:
        return
    if repeats is not None and repeats[1:].any():
        true = np.append(True, ~repeats[1:])
        smooth_series(time[true], own := series[true], size)
        series[:] = own[np.cumsum(true) - 1]
        return
    if isinstance(series.channel, Points):
        _smooth_points(time, series, series.channel.skeleton, size)
    elif isinstance(series.channel, Rotation):
        _smooth_rotation(time, series)
    elif isinstance(series.channel, Signals):
        _smooth_signals(time, series)
    else:
        _smooth_vectors(time, series)


def _fill(time: np.ndarray, values: np.ndarray, series: Series) -> None:
    series.filled[:] = fill_gaps(time, values, series.confidence)
    series.confidence[series.filled] /= 2


def _smooth_vectors(time: np.ndarray, series: Series) -> None:
    values, limits = series.values.reshape(len(time), -1), _LIMITS[type(series.channel)]
    _fill(time, values, series)
    tolerance = np.clip(2.5 * noise_of(values), limits.least_tolerance, limits.most_tolerance)
    series.values[:] = smoothed(time, values, tolerance, limits.stride).reshape(series.values.shape)


def _smooth_signals(time: np.ndarray, series: Series) -> None:
    """Some signals of a row may be empty, as eyes behind dark glasses are. They stay so."""
    seen, empty = series.is_seen, np.isnan(series.values)
    for signal, is_empty in zip(series.values.T, empty.T, strict=True):
        if (covered := seen & is_empty).any():
            known = ~is_empty
            signal[covered] = (
                np.interp(time[covered], time[known], signal[known]) if known.any() else 0
            )
            is_empty[:] = np.interp(time, time[seen], covered[seen]) > 0
        else:
            is_empty[:] = False
    _smooth_vectors(time, series)
    series.values[empty] = np.nan


def _smooth_rotation(time: np.ndarray, series: Series) -> None:
    """Smooths the matrices and never the angles, which jump at the profile."""
    rotation = series.values
    glitches = by_blocks(_turns_and_returns, rotation[:-2], rotation[1:-1], rotation[2:])
    glitches &= time[2:] - time[:-2] <= _GLITCH_SECONDS
    rotation[1:-1][glitches] = series.confidence[1:-1][glitches] = np.nan
    _smooth_vectors(time, series)
    # The rotation nearest to a weighted sum of rotations is their mean.
    for rows in blocks(len(rotation)):
        rotation[rows] = nearest_rotation(rotation[rows])


def _turns_and_returns(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    leap = np.minimum(angle_between(now, before), angle_between(now, after))
    return leap > _GLITCH_DEGREES + 2 * angle_between(before, after)


def _smooth_points(time: np.ndarray, series: Series, skeleton: Skeleton, size: float) -> None:
    close = np.maximum(np.diff(time[:-1]), np.diff(time[1:])) <= _LONGEST_STEP_SECONDS
    for left, right in skeleton.mirror_pairs:
        _repair_swaps(series[:, left], series[:, right], close, size)
    tolerance, limits = np.zeros(len(skeleton.names)), _POINT_LIMITS
    for index in range(len(tolerance)):
        point = series[:, index]
        _drop_glitches(point, close, size)
        _fill(time, point.values, point)
        least = _FINE_POINT_TOLERANCE if index in skeleton.fine else limits.least_tolerance
        noise = noise_of(point.values)
        tolerance[index] = np.clip(5 * noise, least * size, limits.most_tolerance * size)
    # Many points at once are faster for a short shot, and few need less memory for a long one.
    for some in blocks(len(tolerance), max(_VALUES_AT_ONCE // len(time), 1)):
        values = series.values[:, some]
        values[:] = smoothed(time, values, tolerance[some], limits.stride * size)


def _distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.hypot(a[:, 0] - b[:, 0], a[:, 1] - b[:, 1])


def _repair_swaps(left: Series, right: Series, close: np.ndarray, size: float) -> None:
    """Undo single frames in which a pair of points is exchanged."""

    def exchange_fits(now: slice, other: slice) -> np.ndarray:
        a, b = left.values, right.values
        kept = [_distance(a[now], a[other]), _distance(b[now], b[other])]
        exchanged = [_distance(a[now], b[other]), _distance(b[now], a[other])]
        return 2 * np.fmax(*exchanged) + 0.05 * size < np.fmin(*kept)

    odd_one_out = exchange_fits(np.s_[1:-1], np.s_[:-2]) & exchange_fits(np.s_[1:-1], np.s_[2:])
    repaired = -2
    for frame in (np.flatnonzero(odd_one_out & close) + 1).tolist():
        # A good frame between two swapped ones looks just as odd.
        if frame > repaired + 1:
            left[frame], right[frame] = right[frame].copy(), left[frame].copy()
            repaired = frame


def _drop_glitches(point: Series, close: np.ndarray, size: float) -> None:
    """Empty doubtful single frames: a leap out and straight back, or a lone glimpse."""
    before, now, after = point.values[:-2], point.values[1:-1], point.values[2:]
    confidence = point.confidence[1:-1]
    leap = np.minimum(_distance(now, before), _distance(now, after))
    leaps = (leap > _GLITCH_SIZES * size + 2 * _distance(before, after)) & (confidence < _SURE_LEAP)
    glimpses = np.isnan(before[:, 0]) & np.isnan(after[:, 0]) & (confidence < _SURE_GLIMPSE)
    glitches = close & (leaps | glimpses)
    now[glitches] = confidence[glitches] = np.nan
