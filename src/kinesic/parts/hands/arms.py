"""What the body says of where each hand can be."""

import math
from typing import NamedTuple

import numpy as np

from kinesic.core.skeleton import ELBOWS, SHOULDERS, WRISTS
from kinesic.parts.hands.framing import framing_at_wrist
from kinesic.parts.landmarks import Framing
from kinesic.parts.part import Body

_SEARCH_RADIUS_WIDTHS, _SEARCH_SIZE_WIDTHS, _SEARCH_DIRECTIONS = 0.85, 0.75, 7
_FOREARM_REACH_WIDTHS, _ARM_REACH_WIDTHS = 1.4, 2.3


class Arm(NamedTuple):
    """Joints are in pixels, and NaN if they are not seen."""

    side: str
    shoulder: np.ndarray
    elbow: np.ndarray
    wrist: np.ndarray
    wrist_confidence: float
    width: float
    """Of the shoulders."""
    flip: bool
    """Its hand looks like a left one."""

    @property
    def has_wrist(self) -> bool:
        return not math.isnan(self.wrist[0])

    def at_wrist(self) -> Framing:
        return framing_at_wrist(self.wrist, self.elbow, self.width, self.flip)

    def around_elbow(self) -> list[Framing]:
        """Crops that together hold wherever the forearm may point."""
        (x, y), size = self.elbow.tolist(), _SEARCH_SIZE_WIDTHS * self.width
        radius = _SEARCH_RADIUS_WIDTHS * self.width
        angles = (math.tau * turn / _SEARCH_DIRECTIONS for turn in range(_SEARCH_DIRECTIONS))
        ring = (
            Framing(
                x + radius * math.sin(angle), y - radius * math.cos(angle), size, angle, self.flip
            )
            for angle in angles
        )
        return [Framing(x, y, size, 0.0, self.flip), *ring]

    def can_reach(self, place: np.ndarray) -> bool:
        beyond_elbow = math.dist(place, self.elbow) > _FOREARM_REACH_WIDTHS * self.width
        return not (
            beyond_elbow or math.dist(place, self.shoulder) > _ARM_REACH_WIDTHS * self.width
        )


def arms_of(body: Body, mirrored: bool) -> list[Arm]:
    xy, confidence = body.xy, body.confidence
    return [
        Arm(
            side=side,
            shoulder=xy[shoulder],
            elbow=xy[elbow],
            wrist=xy[wrist],
            wrist_confidence=float(confidence[wrist]),
            width=body.width,
            flip=(side == "left") != mirrored,
        )
        for side, shoulder, elbow, wrist in zip(
            ("left", "right"), SHOULDERS, ELBOWS, WRISTS, strict=True
        )
    ]
