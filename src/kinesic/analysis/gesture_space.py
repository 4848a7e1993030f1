"""McNeill's gesture space, as nested boxes before the chest."""

import numpy as np

from kinesic.analysis.motion import BodyMotion
from kinesic.core.skeleton import SHOULDERS

RINGS = {
    "centre-centre": (0.25, 0.3, 0.8),
    "centre": (0.5, 0.0, 1.1),
    "periphery": (0.85, -0.7, 1.45),
}
"""Half the width, the top and the bottom, in shoulder widths from the neck."""
_OUTSIDE = "extreme periphery"


def zones_of(from_neck: np.ndarray, left_is_right: np.ndarray) -> np.ndarray:
    """A name for each place, or "". `left_is_right`: the person's left is the picture's right."""
    x, y = from_neck.T
    ring = np.full(len(x), len(RINGS))
    for at, (half, top, bottom) in reversed(list(enumerate(RINGS.values()))):
        ring[(np.abs(x) <= half) & (y >= top) & (y <= bottom)] = at
    half, top, bottom = RINGS["centre"]
    height = 1 * (y < top) + 2 * (y > bottom)
    side = (np.abs(x) > half) * np.where((x > 0) == left_is_right, 1, 2)
    names = [
        " ".join(filter(None, (own_ring, own_height, own_side)))
        for own_ring in (*RINGS, _OUTSIDE)
        for own_height in ("", "upper", "lower")
        for own_side in ("", "left", "right")
    ]
    return np.array([*names, ""], object)[
        np.where(np.isnan(x + y), -1, 9 * ring + 3 * height + side)
    ]


def zones_at(body: BodyMotion, joint: int, frames: np.ndarray) -> np.ndarray:
    """The name of a joint's place in each of these frames."""
    from_neck = body.against_trunk(body.pixels_of(joint, frames), frames)
    from_neck[~body.has_neck[frames]] = np.nan
    left, right = body.pixels_of(SHOULDERS, frames)[..., 0].T
    return zones_of(from_neck, ~(left < right))
