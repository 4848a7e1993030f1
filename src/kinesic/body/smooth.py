"""Repairing and smoothing one person's joints within one shot."""

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.skeleton import ELBOWS, EYES, HIPS, NOSE, SHOULDERS, WRISTS
from kinesic.tracking.smooth import fill_gaps, noise_of, smoothed

_LONGEST_STEP = 0.11
"""Seconds between frames beyond which a jump may well be real."""
_VALUES_AT_ONCE = 8000


def smooth_joints(time: np.ndarray, joints: np.ndarray, width: float) -> np.ndarray:
    """Work in place on (frames, joints, 3) of x, y and confidence. Returns what was filled."""
    close = np.maximum(np.diff(time[:-1]), np.diff(time[1:])) <= _LONGEST_STEP
    for pair in (EYES, SHOULDERS, ELBOWS, WRISTS, HIPS):
        _repair_swaps(joints[:, pair[0]], joints[:, pair[1]], close, width)
    filled, tolerance = np.zeros(joints.shape[:2], bool), np.zeros(joints.shape[1])
    for index in range(joints.shape[1]):
        joint = joints[:, index]
        _drop_glitches(joint, close, width)
        filled[:, index] = fill_gaps(time, joint)
        joint[filled[:, index], 2] /= 2
        # A nod is a small movement, so the face gets the least leeway.
        least = 0.015 if index in (NOSE, *EYES) else 0.03
        tolerance[index] = np.clip(5 * noise_of(joint[:, :2]), least * width, 0.06 * width)
    # Together is faster for a short shot, and apart needs less memory for a long one.
    for some in blocks(joints.shape[1], max(_VALUES_AT_ONCE // len(time), 1)):
        joints[:, some, :2] = smoothed(time, joints[:, some, :2], tolerance[some], 0.3 * width)
    return filled


def _distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.hypot(a[:, 0] - b[:, 0], a[:, 1] - b[:, 1])


def _repair_swaps(left: np.ndarray, right: np.ndarray, close: np.ndarray, width: float) -> None:
    def exchange_fits(now: slice, other: slice) -> np.ndarray:
        kept = [_distance(left[now], left[other]), _distance(right[now], right[other])]
        exchanged = [_distance(left[now], right[other]), _distance(right[now], left[other])]
        return 2 * np.fmax(*exchanged) + 0.05 * width < np.fmin(*kept)

    odd_one_out = exchange_fits(np.s_[1:-1], np.s_[:-2]) & exchange_fits(np.s_[1:-1], np.s_[2:])
    repaired = -2
    for at in (np.flatnonzero(odd_one_out & close) + 1).tolist():
        # A good frame between two swapped ones looks just as odd.
        if at > repaired + 1:
            left[at], right[at] = right[at].copy(), left[at].copy()
            repaired = at


def _drop_glitches(joint: np.ndarray, close: np.ndarray, width: float) -> None:
    """Empty doubtful single frames: a leap out and straight back, or a lone glimpse."""
    before, now, after = joint[:-2], joint[1:-1], joint[2:]
    leap = np.minimum(_distance(now, before), _distance(now, after))
    leaps = leap > 0.3 * width + 2 * _distance(before, after)
    lone = np.isnan(before[:, 0]) & np.isnan(after[:, 0])
    now[close & (leaps & (now[:, 2] < 0.95) | lone & (now[:, 2] < 0.7))] = np.nan
