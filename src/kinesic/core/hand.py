"""The 21 points of each hand, in the order of MediaPipe, OpenPose and COCO-WholeBody."""

from itertools import pairwise

import numpy as np

from kinesic.core.channels import Points
from kinesic.core.skeleton import Skeleton

FINGERS = ("thumb", "index", "middle", "ring", "little")
HAND_POINTS = (
    "hand_base",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in FINGERS[1:] for joint in ("mcp", "pip", "dip", "tip")),
)
RIGHT_WITHIN_SIZES = 0.2
"""A point is right within this much of the longer side of the box around the hand's points."""
BASE = 0
CHAINS = np.array([[BASE, *range(first, first + 4)] for first in range(1, 21, 4)])
"""(fingers, 5): each finger's points, from the hand's base to the tip."""
KNUCKLES, TIPS = CHAINS[1:, 1].tolist(), CHAINS[:, -1].tolist()
_PALM = ((BASE, KNUCKLES[0]), *pairwise(KNUCKLES), (BASE, KNUCKLES[-1]))
_BONES = (*pairwise(CHAINS[0].tolist()), *(e for c in CHAINS[1:, 1:].tolist() for e in pairwise(c)))


def _hand(side: str) -> Points:
    skeleton = Skeleton(
        names=tuple(f"{side}_{point}" for point in HAND_POINTS),
        edges=_PALM + _BONES,
        fine=tuple(range(len(HAND_POINTS))),
    )
    return Points(f"{side}_hand", skeleton, axes="xyz", anchor=f"{side}_wrist")


HANDS = {side: _hand(side) for side in ("left", "right")}
"""z is in pixels from the hand's base, away from the camera."""
