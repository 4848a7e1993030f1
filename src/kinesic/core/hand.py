"""The 21 points of each hand, in the order of MediaPipe, OpenPose and COCO-WholeBody."""

from itertools import pairwise

import numpy as np

from kinesic.core.channels import Points
from kinesic.core.skeleton import Layout, Skeleton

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


_MEDIAPIPE_POINTS = (
    "WRIST",
    *(point.upper() for point in HAND_POINTS[1:5]),
    *(point.upper().replace("_", "_FINGER_") for point in HAND_POINTS[5:17]),
    *(point.upper().replace("LITTLE", "PINKY") for point in HAND_POINTS[17:]),
)
_MMPOSE_FINGERS = ("thumb", "forefinger", "middle_finger", "ring_finger", "pinky_finger")
_OTHER_NAMES = (
    ("hand_wrist", *_MEDIAPIPE_POINTS[1:]),
    tuple(f"hand_{point}" for point in _MEDIAPIPE_POINTS),
    ("hand_root", *(f"{finger}{joint}" for finger in _MMPOSE_FINGERS for joint in range(1, 5))),
    tuple(f"hand_{number}" for number in range(len(HAND_POINTS))),
)


def _layouts(side: str, names: tuple[str, ...]) -> tuple[Layout, ...]:
    openpose, whole_body = f"hand_{side}_keypoints_2d", f"{side.upper()}_HAND"
    in_order = (openpose, whole_body, f"{whole_body}_133", f"{whole_body}_136")
    sided = (tuple(f"{side}_{name.lower()}" for name in other) for other in _OTHER_NAMES)
    return (
        Layout("coco", f"{side}hand_kpts", names),
        Layout("openpose", openpose, names),
        Layout("pose", f"{whole_body}_LANDMARKS", labels=_MEDIAPIPE_POINTS),
        *(Layout("pose", component, names) for component in in_order),
        *(Layout("deeplabcut", "", labels=labels) for labels in sided),
    )


def _hand(side: str) -> Points:
    names = tuple(f"{side}_{point}" for point in HAND_POINTS)
    skeleton = Skeleton(
        names=names,
        edges=_PALM + _BONES,
        fine=tuple(range(len(HAND_POINTS))),
        layouts=_layouts(side, names),
    )
    return Points(f"{side}_hand", skeleton, axes="xyz", anchor=f"{side}_wrist")


HANDS = {side: _hand(side) for side in ("left", "right")}
"""z is in pixels from the hand's base, away from the camera."""
