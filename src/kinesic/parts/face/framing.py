"""Where the face network looks. It sees every face upright."""

import math

import numpy as np

from kinesic.core.face import LEFT_EYE, OUTER_LIPS, RIGHT_EYE
from kinesic.core.skeleton import EYES, NOSE
from kinesic.parts.landmarks import Framing

SEARCH_ZOOM = 1.15
"""A face whose place is only roughly known is looked for in a crop this much wider."""
_UPWARDS = np.zeros(68)
_UPWARDS[[*RIGHT_EYE, *LEFT_EYE]], _UPWARDS[OUTER_LIPS] = 1 / 12, -1 / 12

# A face's size, against other lengths in the training sets.
_PER_SHOULDER_WIDTH, _PER_EYE_DISTANCE, _PER_NOSE_LENGTH = 0.46, 2.3, 3.4
_EYES_ABOVE_MIDDLE_SIZES = 0.3


def framing_of_points(xy: np.ndarray) -> Framing:
    """The box around (68, 2), turned so that the eyes are above the mouth."""
    across, down = (_UPWARDS @ xy).tolist()
    return Framing.around(xy, math.atan2(across, -down))


def framing_on_body(xy: np.ndarray, shoulder_width: float) -> Framing | None:
    """Where a body's joints suggest that its face is. None without the nose."""
    nose, eyes = xy[NOSE], xy[EYES][~np.isnan(xy[EYES, 0])]
    if np.isnan(nose[0]):
        return None
    by_body = _PER_SHOULDER_WIDTH * shoulder_width
    if not len(eyes):
        return Framing(float(nose[0]), float(nose[1]), by_body) if by_body >= 1 else None
    between_eyes, (across, down) = eyes.mean(axis=0), (eyes[0] - eyes[-1]).tolist()
    eye_distance = math.hypot(across, down)
    size = max(_PER_EYE_DISTANCE * eye_distance, _PER_NOSE_LENGTH * math.dist(nose, between_eyes))
    if by_body >= 1:
        size = math.sqrt(max(size, 0.6 * by_body) * min(by_body, 1.6 * max(size, 0.6 * by_body)))
    if size < 1:
        return None
    # Eyes that are close together, as in a profile, say little of the roll.
    angle = math.atan2(down, across) if eye_distance > 0.25 * size else 0.0
    if abs(angle) > math.pi / 2 and nose[1] > between_eyes[1]:  # Their sides are exchanged.
        angle -= math.copysign(math.pi, angle)
    downwards = np.array([-math.sin(angle), math.cos(angle)])
    x, y = (between_eyes + _EYES_ABOVE_MIDDLE_SIZES * size * downwards).tolist()
    return Framing(x, y, size, angle)


def to_picture_axes(framing: Framing) -> np.ndarray:
    """The (3, 3) matrix that takes a direction in a crop's axes to the picture's."""
    cos, sin, across = math.cos(framing.angle), math.sin(framing.angle), -1 if framing.flip else 1
    return np.array([[across * cos, -sin, 0], [across * sin, cos, 0], [0, 0, 1]])
