"""Cuts: frames that differ from the one before far more than their neighbours do."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinesic.core.blocks import by_blocks

NEIGHBOURS = 4
_NOISE_GREY_LEVELS, _LEAST_CHANGED_SHARE, _TIMES_USUAL = 16, 0.015, 2.5
_SURE_CUT_SHARE = 0.3
"""This much more change than usual is a cut, however much the picture moves."""


def change_between(a: np.ndarray | None, b: np.ndarray | None) -> float:
    """The share of two thumbnails that differs by more than noise would."""
    if a is None or b is None:
        return 0.0
    return np.count_nonzero(cv2.absdiff(a, b) > _NOISE_GREY_LEVELS) / a.size


def differs_in(columns: np.ndarray, a: np.ndarray | None, b: np.ndarray | None) -> bool:
    """Whether two thumbnails differ there by more than a speck."""
    if a is None or b is None:
        return True
    return bool(np.count_nonzero(cv2.absdiff(a, b)[:, columns] > _NOISE_GREY_LEVELS) > 2)


def _stands_out(change: float | np.ndarray, usual: float | np.ndarray) -> np.ndarray:
    return np.greater(
        change, np.minimum(_TIMES_USUAL * usual + _LEAST_CHANGED_SHARE, usual + _SURE_CUT_SHARE)
    )


def may_be_a_cut(change: float, before: list[float]) -> bool:
    """Judge by the changes before this frame alone, ignoring the largest of them."""
    return bool(_stands_out(change, sorted([0.0, 0.0, *before[-NEIGHBOURS:]])[-2]))


def find_cuts(changes: np.ndarray) -> np.ndarray:
    """True at each frame that begins a new shot."""
    around = sliding_window_view(np.pad(changes, NEIGHBOURS), 2 * NEIGHBOURS + 1)
    return _stands_out(changes, by_blocks(_typical_change, around))


def _typical_change(around: np.ndarray) -> np.ndarray:
    """The second largest, so that one more cut nearby does not hide this one."""
    return np.sort(np.delete(around, NEIGHBOURS, axis=1), axis=1)[:, -2]
