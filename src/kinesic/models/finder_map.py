"""Reading a finder's map."""

import cv2
import numpy as np

from kinesic.core.warp import Size

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_COARSEST_STRIDE = 32


def finder_size(width: float, height: float) -> Size:
    """The smallest input that a finder takes and that holds a picture of this size."""
    across, down = np.ceil(np.array([width, height]) / _COARSEST_STRIDE - 0.05).clip(1)
    return int(across) * _COARSEST_STRIDE, int(down) * _COARSEST_STRIDE


def peaks_of(cells: np.ndarray, stride: int, least: float) -> np.ndarray:
    """Rows of score, x, y and size, in the finder's input pixels."""
    score = cells[0]
    rows, columns = np.nonzero((score >= least) & (score >= cv2.dilate(score, _NEIGHBOURS)))
    peaks = cells[:, rows, columns].T.astype(float)
    peaks[:, 1:3] += np.column_stack([columns, rows]) * stride + (stride - 1) / 2
    return peaks
