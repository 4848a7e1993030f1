"""Bytes from pictures of more than 8 bits, which seldom use all of theirs.

Infrared and machine cameras store 10, 12 or 14 bits in 16, and no file says how many.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

_MAX_SAMPLE_SIDE = 128
_WHITE_PERCENTILE = 99.5
"""Below the top, so that hot pixels and glints do not count."""
_MIN_MEDIAN = 0.1
"""As a share of white. Light from a camera's own lamp falls off so fast that most is darker."""
_MIN_GAMMA = 0.4


@dataclass(frozen=True)
class Exposure:
    """Taken from a recording's first frame and kept, so that later ones do not flicker."""

    white: float
    gamma: float

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Exposure":
        median, brightest = _levels(pixels)
        if pixels.dtype.kind == "f":
            white = 2.0 ** math.ceil(math.log2(max(brightest, 1)))
        else:
            white = 2.0 ** max(int(brightest).bit_length(), 8) - 1
        is_dark = 0 < median < _MIN_MEDIAN * white
        gamma = math.log(_MIN_MEDIAN) / math.log(median / white) if is_dark else 1.0
        return cls(white, max(gamma, _MIN_GAMMA))

    def rgb(self, pixels: np.ndarray) -> np.ndarray:
        """From grey or RGB values to RGB bytes. A brighter frame raises white just far enough."""
        white = max(self.white, _levels(pixels)[1])
        if pixels.dtype.kind != "u":
            pixels = np.fmax(pixels, 0).astype(np.float32)
        if self.gamma == 1:
            shown = cv2.convertScaleAbs(pixels, alpha=255 / white)
        else:
            shown = cv2.convertScaleAbs((pixels / np.float32(white)) ** self.gamma, alpha=255)
        return shown if shown.ndim == 3 else cv2.cvtColor(shown, cv2.COLOR_GRAY2RGB)


def _levels(pixels: np.ndarray) -> tuple[float, float]:
    """The median and nearly the brightest of the pixels that are lit."""
    step = -(-max(pixels.shape[:2]) // _MAX_SAMPLE_SIDE)
    sample = pixels[::step, ::step]
    lit = sample[np.isfinite(sample) & (sample > 0)]
    if not lit.size:
        return 0.0, 0.0
    median, brightest = np.percentile(lit, [50, _WHITE_PERCENTILE])
    return float(median), float(brightest)
