"""Moving the body's wrists to the hands' bases, where the hand network knows better."""

from collections.abc import Sequence

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.hand import BASE
from kinesic.core.series import Series
from kinesic.core.skeleton import WRISTS

_LEAST_CONFIDENCE = 0.7
_KEPT_SIZES, _REPLACED_SIZES = 0.2, 0.5
"""A wrist nearer to the base stays, and one further off moves onto it. Between, it is blended."""


def mend_wrists(joints: Series, hands: Sequence[Series]) -> None:
    """`hands` are the left and the right. A wrist of confidence 1 is the user's own, and stays."""
    for wrist, hand in zip(WRISTS, hands, strict=True):
        for rows in blocks(len(joints.values)):
            _mend(joints[rows, wrist], hand[rows])


def _mend(wrist: Series, hand: Series) -> None:
    xy, base = hand.values[..., :2], hand[:, BASE]
    size = (np.fmax.reduce(xy, axis=1) - np.fmin.reduce(xy, axis=1)).max(axis=1)
    apart = np.linalg.norm(wrist.values - xy[:, BASE], axis=1) / np.maximum(size, 1)
    weight = np.nan_to_num((apart - _KEPT_SIZES) / (_REPLACED_SIZES - _KEPT_SIZES), nan=1).clip(
        0, 1
    )
    rows = (base.confidence >= _LEAST_CONFIDENCE) & (weight > 0) & (wrist.confidence != 1)
    weight, target = weight[rows], xy[rows, BASE]
    wrist.values[rows] = target + (1 - weight[:, None]) * np.nan_to_num(wrist.values[rows] - target)
    wrist.confidence[rows], wrist.filled[rows] = base.confidence[rows], False
