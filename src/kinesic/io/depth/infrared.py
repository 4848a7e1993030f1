"""Telling infrared from depth, which cameras store in the same 16 bits."""

from pathlib import Path

import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError

_STEEP_STEP = 0.02
"""Between neighbouring pixels, as a share of their value. In depth that is a surface edge-on."""
_MAX_STEEP_SHARE = 0.04
"""Real depth frames have up to 0.03, photographs from 0.05, and real infrared about 0.6."""


def looks_like_infrared(images: list[DepthImage]) -> bool:
    return has_texture([image.values for image in images])


def has_texture(frames: list[np.ndarray]) -> bool:
    """Distance runs smoothly between a few edges. Brightness has texture and shading all over."""
    shares = [_steep_share(values) for values in frames if values.any()]
    return bool(shares) and min(shares) > _MAX_STEEP_SHARE


def infrared_error(source: Path | str) -> KinesicError:
    return KinesicError(
        f"{source} seems to be infrared, which holds brightness and no distances: "
        "pass the camera's depth, or give infrared alone, as a video or pictures"
    )


def _steep_share(values: np.ndarray) -> float:
    """The share of readings with a steep step on both sides, which a clean edge does not have."""
    rows = values[::2].astype(np.float32)
    left, middle, right = rows[:, :-2], rows[:, 1:-1], rows[:, 2:]
    known = (left > 0) & (middle > 0) & (right > 0)
    steep = np.minimum(np.abs(middle - left), np.abs(right - middle)) > _STEEP_STEP * middle
    return float(steep[known].mean()) if known.any() else 0.0
