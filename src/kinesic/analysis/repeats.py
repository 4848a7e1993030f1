"""The true frames of tracks that were stored at a higher rate than they were filmed."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinesic.analysis.events import runs_of
from kinesic.analysis.windows import running_mean

_LONGEST_REPEAT_SECONDS = 0.21
_LONGEST_UNEVEN_STEP_SECONDS = 0.07
"""At a lower rate, a pose that lasts one step more than usual is a hold."""
_NEIGHBOURS = 5
_WINDOW, _LEAST_PERIOD = 101, 1.015
"""24 frames a second at 25 last 1.04 steps each. Rarer repeats stand for dropped frames."""
_MOST_SHIFT_STEPS = 0.7
"""Storing moves a frame by up to half a step. More means that frames were really dropped."""


def true_frames(
    time: np.ndarray, is_same: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the frames that are no repeats, and the times at which they were filmed.

    A pose that lasts about as long as those around it is one frame. One that lasts longer is a
    hold, and keeps frames at their rate.

    Args:
        time: Of the stored frames.
        is_same: Whether each has exactly the values of the frame before.
        step: The usual seconds from one stored frame to the next.
    """
    starts = np.flatnonzero(~is_same).astype(np.int32)
    lengths = np.diff(starts, append=np.int32(len(time)))
    is_short = lengths * step <= _LONGEST_REPEAT_SECONDS
    if not (lengths[is_short] > 1).any():
        return np.arange(len(time)), time
    usual = _usual_lengths(lengths, is_short)
    is_uneven = (lengths == usual + 1) & (step <= _LONGEST_UNEVEN_STEP_SECONDS)
    is_single = is_short & ((lengths <= usual) | is_uneven)
    singles, filmed = np.flatnonzero(is_single), time.copy()
    period = np.interp(np.arange(len(starts)), singles, running_mean(lengths[singles], _WINDOW))
    for run in runs_of(is_single & (period > _LEAST_PERIOD)):
        if run.stop - run.start > 3 and np.ptp(lengths[run]):
            filmed[starts[run]] = _evened(time[starts[run]], step)
    pieces = np.round(lengths / np.where(usual > 1, period, 1)).clip(1, lengths).astype(np.int32)
    pieces[is_single] = 1
    del singles, period, usual  # Hours have a million poses.
    kept, late = _divided(starts, lengths, pieces)
    return kept, filmed[kept] + step * late


def _divided(
    starts: np.ndarray, lengths: np.ndarray, pieces: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where each pose's even pieces begin: the nearest frame, and by how many steps it is early."""
    age = np.arange(pieces.sum(), dtype=float)
    age -= np.repeat(np.cumsum(pieces, dtype=np.int32) - pieces, pieces)
    age *= np.repeat(lengths / pieces, pieces)
    whole_steps = age.round().astype(np.int32)
    return np.repeat(starts, pieces) + whole_steps, age - whole_steps


def _usual_lengths(lengths: np.ndarray, is_short: np.ndarray) -> np.ndarray:
    """For each pose, the median length of the short ones before it or after it, if that is less."""
    windows = sliding_window_view(np.pad(lengths[is_short], _NEIGHBOURS, "reflect"), _NEIGHBOURS)
    medians = np.sort(windows)[:, _NEIGHBOURS // 2]
    before = np.cumsum(is_short, dtype=np.int32) - is_short
    return np.minimum(medians[before], medians[before + is_short + _NEIGHBOURS])


def _evened(time: np.ndarray, step: float) -> np.ndarray:
    """Where frames are stored for 2, 3, 2, 3 steps or the like, they were filmed evenly."""
    count = np.arange(len(time))
    off_line = time - np.polyval(np.polyfit(count, time, 1), count)
    shift = running_mean(off_line, _WINDOW) - off_line
    is_regular = running_mean(np.abs(shift) > _MOST_SHIFT_STEPS * step, _WINDOW) == 0
    return time + shift * is_regular
