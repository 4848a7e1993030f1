"""Sparing the network the crops in which nothing has moved."""

import cv2
import numpy as np

_HALVINGS = 2
_STILL, _STEADY = 21, 40
"""Grey levels of a block's mean. An edge of 150 must move half a pixel to change it by the first,
and more would blur when a movement begins."""


def select_key_crops(crops: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Which crops need an answer, and for each crop the two of those that stand for it.

    One that is like the last answered one gets that twice. One that is like the mean of its
    neighbours gets both: at the turn of a movement it is not.
    """
    blocks = _blocks_of(crops)
    kept, pairs = [0], [(0, 0)]
    for at in range(1, len(blocks)):
        last = len(kept) - 1
        if pairs[-1][1] <= last and _apart(blocks[at], blocks[kept[-1]]) < _STILL:
            pairs.append((last, last))
        elif kept[-1] == at - 1 < len(blocks) - 2 and _bend(*blocks[at - 1 : at + 2]) < _STEADY:
            pairs.append((last, last + 1))
        else:
            kept.append(at)
            pairs.append((last + 1, last + 1))
    return kept, np.array(pairs)


def _blocks_of(crops: np.ndarray) -> np.ndarray:
    count, _, width, channels = crops.shape
    # Further frames' channels go side by side, since OpenCV shrinks at most four.
    lines = crops.reshape(-1, width, channels // 3, 3).swapaxes(1, 2)
    blocks: np.ndarray = lines.reshape(len(lines), -1, 3)
    for _ in range(_HALVINGS):
        blocks = cv2.resize(blocks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return blocks.reshape(count, -1, *blocks.shape[1:])


def _apart(a: np.ndarray, b: np.ndarray) -> float:
    return cv2.norm(a, b, cv2.NORM_INF)


def _bend(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> float:
    return _apart(now, cv2.addWeighted(before, 0.5, after, 0.5, 0))
