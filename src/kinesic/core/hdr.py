"""High dynamic range as an ordinary screen shows it, which is what the networks were trained on.

The curves are those of ITU-R BT.2100, and white lies where BT.2408 puts it.
"""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np

MAX_CODE = 1023
_PQ, _HLG = 16, 18
_WHITE_NITS, _HLG_PEAK_NITS = 203.0, 1000.0
_STUDIO_WHITE_NITS = 100.0
"""Where converters such as FFmpeg put the white of ordinary footage, unless told otherwise."""
_WHITE = 2**14
"""White in 16 bits of linear light, which leaves room for highlights four times as bright."""
_KNEE = 0.8
"""Highlights are compressed from this share of white on."""
_FROM_BT2020 = ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187))
_FROM_PRIMARIES = {
    1: ((1, 0, 0), (0, 1, 0), (0, 0, 1)),  # BT.709
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)),  # Display P3
}


@dataclass(frozen=True)
class ToneMap:
    linear_of_code: np.ndarray
    to_bt709: np.ndarray
    byte_of_linear: np.ndarray

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """From (height, width, 3) RGB codes, which end at `MAX_CODE`, to RGB bytes."""
        return self.byte_of_linear.take(self._linear(codes))

    def suited_to(self, codes: np.ndarray) -> "ToneMap":
        """Brighter, if the highlights of this picture end at studio white. No file says so."""
        peak = np.percentile(self._linear(codes).max(axis=-1), 99.9) / _WHITE * _WHITE_NITS
        if abs(peak / _STUDIO_WHITE_NITS - 1) > 0.25:
            return self
        return replace(self, to_bt709=self.to_bt709 * _WHITE_NITS / _STUDIO_WHITE_NITS)

    def _linear(self, codes: np.ndarray) -> np.ndarray:
        return np.asarray(
            cv2.transform(self.linear_of_code.take(codes, mode="clip"), self.to_bt709)
        )


@functools.cache
def tone_map_for(transfer: int, primaries: int) -> ToneMap | None:
    """For a transfer curve and primaries as ITU-T H.273 numbers them. None unless it is HDR."""
    if transfer not in (_PQ, _HLG):
        return None
    signal = np.linspace(0, 1, MAX_CODE + 1)
    nits = _pq_nits(signal) if transfer == _PQ else _hlg_nits(signal)
    linear = np.minimum(nits / _WHITE_NITS * _WHITE, 2**16 - 1)
    light = np.arange(2**16) / _WHITE
    excess = np.maximum(light - _KNEE, 0)
    shown = np.minimum(light, _KNEE) + (1 - _KNEE) * excess / (excess + 1 - _KNEE)
    return ToneMap(
        linear.round().astype(np.uint16),
        np.array(_FROM_PRIMARIES.get(primaries, _FROM_BT2020), float),
        (255 * shown ** (1 / 2.4)).round().astype(np.uint8),
    )


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10_000 * ratio ** (1 / 0.1593017578125)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    # The standard raises luminance to this power. Raising each channel fits in the same table.
    return _HLG_PEAK_NITS * scene**1.2
