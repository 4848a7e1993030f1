"""Sparing the network the crops in which nothing has moved."""

from collections.abc import Sequence

import cv2
import numpy as np

_HALVINGS, _LEVELS = 2, 16
"""An edge of 150 grey levels must move nearly half a pixel to change a block's mean that much."""


def distinct(crops: Sequence[np.ndarray]) -> tuple[np.ndarray, list[int]]:
    """The crops that differ from the last one kept, and for each crop the one to stand for it."""
    kept: list[np.ndarray] = []
    rows, last = [], None
    for crop in crops:
        # Further frames' channels go side by side, since OpenCV shrinks at most four.
        blocks = crop if crop.shape[2] == 3 else np.hstack(np.dsplit(crop, crop.shape[2] // 3))
        for _ in range(_HALVINGS):
            blocks = cv2.resize(blocks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if last is None or cv2.norm(blocks, last, cv2.NORM_INF) >= _LEVELS:
            kept.append(crop)
            last = blocks
        rows.append(len(kept) - 1)
    return np.stack(kept), rows
