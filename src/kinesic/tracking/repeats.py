"""Frames that repeat the one before, as when a slow camera is stored at a higher rate."""

from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.recording import Image
from kinesic.tracking.cuts import NOISE_GREY_LEVELS

_LONGEST_REPEAT_SECONDS = 0.26
_CODEC_GREY_LEVELS = 3
_MOST_SHARE_OF_LAST_STEP = 0.15
"""Real movement does not die away as fast as this from one frame to the next."""
_DETAIL_SIZE = (192, 108)
_MOST_CHANGED_SHARE = 0.0005


class _TrueFrame(NamedTuple):
    time: float
    image: Image
    thumbnail: np.ndarray


class RepeatDetector:
    """Compression leaves no repeat exact, so one is known by how much less it changes."""

    def __init__(self) -> None:
        self._last: _TrueFrame | None = None
        self._before: _TrueFrame | None = None
        self._last_step = 0.0

    def is_repeat(self, time: float, image: Image, thumbnail: np.ndarray) -> bool:
        last, step = self._last, 0.0
        if last is not None:
            step = _step(last.thumbnail, thumbnail)
            soon = time - last.time < _LONGEST_REPEAT_SECONDS
            is_quiet = self._before is None or step < 2 * _MOST_SHARE_OF_LAST_STEP * self._last_step
            if soon and is_quiet and self._repeats_in_detail(last.image, image):
                return True
        self._before, self._last, self._last_step = last, _TrueFrame(time, image, thumbnail), step
        return False

    def _repeats_in_detail(self, last: Image, image: Image) -> bool:
        a, b = last.thumbnail(_DETAIL_SIZE), image.thumbnail(_DETAIL_SIZE)
        if self._before is None:
            return cv2.norm(a, b, cv2.NORM_INF) <= _CODEC_GREY_LEVELS
        last_step = _step(self._before.image.thumbnail(_DETAIL_SIZE), a)
        return is_same_picture(a, b) and _step(a, b) < _MOST_SHARE_OF_LAST_STEP * last_step


def is_same_picture(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.mean(cv2.absdiff(a, b) > NOISE_GREY_LEVELS) <= _MOST_CHANGED_SHARE)


def _step(a: np.ndarray, b: np.ndarray) -> float:
    """How much two thumbnails differ beyond what a codec adds."""
    return cv2.sumElems(cv2.subtract(cv2.absdiff(a, b), np.array(float(_CODEC_GREY_LEVELS))))[0]
