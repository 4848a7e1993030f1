"""Brightening what is filmed in the dark, before a network sees it."""

import cv2
import numpy as np

_HIGHLIGHT_LEVEL, _MOST_GAIN = 120, 5.0
_HIGHLIGHT_SHARE = 0.01
_SAMPLE_STEP_PIXELS = 7


def brightened(pictures: np.ndarray) -> np.ndarray:
    """RGB bytes of shape (count, height, width, 3), all by the gain that suits the first."""
    samples = pictures[0, ::_SAMPLE_STEP_PIXELS, ::_SAMPLE_STEP_PIXELS]
    brighter = np.bincount(samples.ravel(), minlength=256)[::-1].cumsum()
    # Black is mostly what lies outside the frame, and does not count.
    highlight = 255 - np.searchsorted(brighter, _HIGHLIGHT_SHARE * brighter[-2])
    if highlight >= _HIGHLIGHT_LEVEL:
        return pictures
    gain = min(_HIGHLIGHT_LEVEL / max(highlight, 1), _MOST_GAIN)
    return cv2.convertScaleAbs(pictures.reshape(len(pictures), -1), alpha=gain).reshape(
        pictures.shape
    )
