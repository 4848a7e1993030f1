"""Running statistics of one-dimensional arrays, and the bridging of their gaps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinesic.core.blocks import by_blocks


def frames_in(seconds: float, time: np.ndarray) -> int:
    """How many of the frames at these times a window of some `seconds` holds."""
    return int(seconds * (len(time) - 1) / max(time[-1] - time[0], seconds))


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Over `width` values, or over fewer near the ends."""
    sums, index = np.append(0, np.cumsum(values)), np.arange(len(values))
    first, last = np.maximum(index - width // 2, 0), np.minimum(index + width // 2 + 1, len(index))
    return (sums[last] - sums[first]) / (last - first)


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """Over an odd `width`. It leaves a steady rise or fall as it is, up to the ends."""
    windows = sliding_window_view(np.pad(values, width // 2, "edge"), width)
    return by_blocks(lambda some: np.sort(some)[:, width // 2], windows)


def bridged(time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """With straight lines across NaN, unless all is NaN."""
    known = np.isfinite(values)
    return np.interp(time, time[known], values[known]) if known.any() else values


def median_of_known(values: np.ndarray, axis: int) -> np.ndarray:
    """Like `np.nanmedian`, but faster, and silent where all is NaN."""
    ordered, count = np.sort(values, axis), np.isfinite(values).sum(axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, at // 2, axis) for at in (count - 1, count))
    return np.squeeze((low + high) / 2, axis)
