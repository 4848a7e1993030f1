"""The channels of a face: iBUG's 68 points, the head's rotation, and signals from 0 to 1."""

from itertools import pairwise

from kinesic.core.channels import Points, Rotation, Signals
from kinesic.core.skeleton import Layout, Skeleton

JAW, RIGHT_BROW, LEFT_BROW = range(17), range(17, 22), range(22, 27)
NOSE_BRIDGE, NOSTRILS = range(27, 31), range(31, 36)
RIGHT_EYE, LEFT_EYE = range(36, 42), range(42, 48)
OUTER_LIPS, INNER_LIPS = range(48, 60), range(60, 68)
FACE_MIRROR = (
    *range(16, -1, -1), *range(26, 16, -1), *NOSE_BRIDGE, *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
)  # fmt: skip
"""The point that each becomes in a mirror."""

_LINES = (JAW, RIGHT_BROW, LEFT_BROW, NOSE_BRIDGE, NOSTRILS)
_RINGS = (RIGHT_EYE, LEFT_EYE, OUTER_LIPS, INNER_LIPS)
_NAMES = tuple(f"face_{number}" for number in range(68))
_WITH_PUPILS = (*_NAMES, "", "")
_MESH_VERTICES = (
    127, 234, 132, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 361, 454, 356,
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 305,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87,
)  # fmt: skip
"""The one of MediaPipe Face Mesh that stands for each point."""
_SKELETON = Skeleton(
    names=_NAMES,
    edges=(
        *(edge for line in _LINES for edge in pairwise(line)),
        *(edge for ring in _RINGS for edge in pairwise([*ring, ring[0]])),
    ),
    mirror_pairs=tuple((left, right) for left, right in enumerate(FACE_MIRROR) if left > right),
    fine=tuple(range(68)),
    layouts=(
        Layout("openface", "", _NAMES),
        Layout("openpose", "face_keypoints_2d", _WITH_PUPILS),
        Layout("pose", "FACE_LANDMARKS", labels=tuple(map(str, _MESH_VERTICES))),
        Layout("pose", "face_keypoints_2d", _WITH_PUPILS),
    ),
)

FACE = Points("face", _SKELETON, prefix="face_")
FACE_ROTATION = Rotation("head", "head_", shares="face_")
EXPRESSION = Signals(
    "expression",
    (
        "left_eye_closure",
        "right_eye_closure",
        "left_brow_raise",
        "right_brow_raise",
        "frown",
        "mouth_opening",
        "mouth_width",
    ),
    prefix="face_",
)
