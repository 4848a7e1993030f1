"""A large channel a few thousand frames at a time, since hours of a hand are too much to copy."""

from collections.abc import Callable, Iterator

import numpy as np

from kinesic.analysis.motion import Motion
from kinesic.core.blocks import blocks


def measured_blocks(motion: Motion, name: str) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield ranges of the motion's frames, and `motion.measured(name)` in each."""
    tracks, rows = motion.tracks, motion.tracks.rows_of(motion.person)
    row_times = tracks.time[motion.frames]
    for frames in blocks(len(motion.time)):
        own = np.searchsorted(row_times, motion.time[frames])
        series = tracks.series[name][rows[own]]
        series.values[series.filled] = np.nan
        series.values[row_times[own] != motion.time[frames]] = np.nan
        yield frames, series.values


def derived(motion: Motion, name: str, work: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`work(motion.measured(name))`, for work that takes each frame alone."""
    parts = (work(values) for _, values in measured_blocks(motion, name))
    return np.concatenate([part.astype(np.float32) for part in parts])
