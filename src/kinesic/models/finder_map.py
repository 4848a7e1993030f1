"""Reading a finder's map."""

from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.warp import Size

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_COARSEST_STRIDE = 32


def finder_size(width: float, height: float) -> Size:
    """The smallest input that a finder takes and that holds a picture of this size."""
    across, down = np.ceil(np.array([width, height]) / _COARSEST_STRIDE - 0.05).clip(1)
    return int(across) * _COARSEST_STRIDE, int(down) * _COARSEST_STRIDE


class Peaks(NamedTuple):
    """In the finder's input pixels."""

    scores: np.ndarray
    xy: np.ndarray
    sizes: np.ndarray


def peaks_of(cells: np.ndarray, stride: int, least: float) -> Peaks:
    """`cells` is (4, rows, columns) of score, shift in x and y, and size."""
    score = cells[0]
    rows, columns = np.nonzero((score >= least) & (score >= cv2.dilate(score, _NEIGHBOURS)))
    scores, right, down, sizes = cells[:, rows, columns].astype(float)
    centres = np.column_stack([columns, rows]) * stride + (stride - 1) / 2
    return Peaks(scores, centres + np.column_stack([right, down]), sizes)
