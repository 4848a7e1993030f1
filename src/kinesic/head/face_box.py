"""A face's box: the centre and the longer side of the rectangle around its 68 points."""

import numpy as np

from kinesic.core.warp import Size

_CLOSE_UP_SHARE = 0.2


def box_around(points: np.ndarray) -> np.ndarray:
    """The x, y and side for points of shape (68, 2)."""
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([*(low + high) / 2, (high - low).max()])


def is_close_up(box: np.ndarray, size: Size) -> bool:
    """Whether a face is so large in its picture that the shoulders may well lie outside."""
    return bool(box[2] > _CLOSE_UP_SHARE * min(size))
