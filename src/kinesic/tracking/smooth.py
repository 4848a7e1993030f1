"""Filling short gaps, and smoothing without lag, for one quantity of one person in one shot.

Values have the shape (frames, dimensions), and are NaN where nothing was seen.
"""

import numpy as np

from kinesic.core.blocks import blocks, by_blocks

LONGEST_FILLED_SECONDS = 0.2
_WINDOW_SECONDS, _MOST_PAIRS = 0.3, 40
_VALUES_AT_ONCE = 16_000


def fill_gaps(time: np.ndarray, values: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Bridge short gaps with straight lines, in place, and return where it did.

    `others` are arrays of shape (frames,) with the same gaps.
    """
    seen = np.flatnonzero(~np.isnan(values[:, 0]))
    if len(seen) < 2:
        return np.zeros(len(values), bool)
    missing = np.flatnonzero(np.isnan(values[:, 0]))
    missing = missing[(missing > seen[0]) & (missing < seen[-1])]
    after = np.searchsorted(seen, missing)
    before, after = seen[after - 1], seen[after]
    # The gap lasts as long as its missing frames do.
    length = (time[after] - time[before]) * (1 - 1 / (after - before))
    missing = missing[length <= LONGEST_FILLED_SECONDS + 1e-3]
    for dimension in (*values.T, *others):
        dimension[missing] = np.interp(time[missing], time[seen], dimension[seen])
    filled = np.zeros(len(values), bool)
    filled[missing] = True
    return filled


def noise_of(values: np.ndarray) -> float:
    """How far a value typically lies from the middle of its neighbours."""
    deviations = by_blocks(_deviation, values[:-2], values[1:-1], values[2:])
    deviations = deviations[~np.isnan(deviations)]
    return float(np.median(deviations)) if len(deviations) else 0.0


def _deviation(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.linalg.norm(now - (after + before) / 2, axis=1)


def smoothed(
    time: np.ndarray, values: np.ndarray, tolerance: float | np.ndarray, stride: float
) -> np.ndarray:
    """Average each value with pairs of neighbours, one earlier and one later.

    The straight line through a pair neither lags nor flattens steady motion. Pairs count while
    that line passes within about `tolerance` of the value, and while they lie within about
    `stride` of each other: dozens for a resting hand, and none at the turn of a fast one.
    Several quantities go at once as (frames, quantities, dimensions), with a tolerance for each.
    """
    count = len(time)
    if count < 3:
        return values
    step = max(float(np.median(np.diff(time))), 1e-4)
    pairs = int(min(2 * _WINDOW_SECONDS / step, _MOST_PAIRS, count - 1))
    result = np.empty(values.shape, np.float32)
    for rows in blocks(count, _VALUES_AT_ONCE // values[0].size):
        first = max(rows.start - pairs, 0)
        wider = slice(first, rows.stop + pairs)
        part = _averaged(time[wider], values[wider], pairs, tolerance, stride)
        result[rows] = part[rows.start - first : rows.stop - first]
    return result


def _averaged(
    time: np.ndarray, values: np.ndarray, pairs: int, tolerance: float | np.ndarray, stride: float
) -> np.ndarray:
    count = len(time)
    centre = np.ascontiguousarray(values.T, np.float32)
    padded = np.pad(centre, [(0, 0)] * (centre.ndim - 1) + [(pairs, pairs)], constant_values=np.nan)
    times = np.pad(time, pairs, "reflect", reflect_type="odd")
    total, (weights, trust) = centre.copy(), np.ones((2, *centre.shape[1:]), np.float32)
    tolerance = np.array(tolerance, np.float32)[..., None]
    for apart in range(1, pairs + 1):
        earlier, later = (slice(pairs + shift, pairs + shift + count) for shift in (-apart, apart))
        a, b = padded[..., earlier], padded[..., later]
        # At an end or a gap one side stands in for both, which passes only at rest.
        a, b = np.where(np.isnan(a), b, a), np.where(np.isnan(b), a, b)
        width = (times[later] - times[earlier]).astype(np.float32) + 1e-9
        line = a + (b - a) * ((time - times[earlier]).astype(np.float32) / width)
        misfit = np.square(line - total / weights).sum(axis=0) / tolerance**2
        misfit += np.square(b - a).sum(axis=0) / stride**2
        trust *= np.exp(-np.square(np.fmin(misfit, 6)) - np.isnan(misfit) * np.float32(50))
        trust[trust < 1e-3] = 0
        if not trust.any():
            break
        weight = 2 * trust * np.exp(-np.square(np.minimum(width / _WINDOW_SECONDS, 10)) / 8)
        total += weight * np.nan_to_num(line)
        weights += weight
    return (total / weights).T
