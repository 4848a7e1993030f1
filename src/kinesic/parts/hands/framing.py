"""Where the hand network looks. It sees every hand as an upright right one."""

import math

import numpy as np

from kinesic.core.hand import BASE, KNUCKLES
from kinesic.parts.landmarks import Framing

_SEARCH_SIZE_WIDTHS = 0.6
"""A little more than an open hand, in shoulder widths."""
_WRIST_TO_MIDDLE_WIDTHS, _FOREARM_WIDTHS = 0.2, 0.6
_POINTING = np.zeros(21)
_POINTING[KNUCKLES], _POINTING[BASE] = 1 / len(KNUCKLES), -1


def framing_of_points(xy: np.ndarray, flip: bool) -> Framing:
    """The box around (21, 2), turned so that the knuckles are above the base."""
    return Framing.around(xy, _angle_of(*(_POINTING @ xy).tolist()), flip)


def framing_of_labels(xy: np.ndarray, flip: bool) -> Framing:
    """The same where some points are NaN. Those count as lying in the middle of the rest."""
    return framing_of_points(np.where(np.isnan(xy), np.nanmean(xy, axis=0), xy), flip)


def framing_at_wrist(wrist: np.ndarray, elbow: np.ndarray, width: float, flip: bool) -> Framing:
    """Where a hand is expected, in line with its forearm. `elbow` may be NaN."""
    across, down = np.nan_to_num(wrist - elbow).tolist()
    # A forearm that points at the camera says little of where the hand is.
    reach = _WRIST_TO_MIDDLE_WIDTHS * width / max(math.hypot(across, down), _FOREARM_WIDTHS * width)
    x, y = wrist.tolist()
    angle = _angle_of(across, down) if across or down else 0.0
    return Framing(x + reach * across, y + reach * down, _SEARCH_SIZE_WIDTHS * width, angle, flip)


def _angle_of(across: float, down: float) -> float:
    return math.atan2(across, -down)
