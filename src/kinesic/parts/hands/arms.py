"""What the body says of where each hand can be."""

import math
from typing import NamedTuple

import numpy as np

from kinesic.core.skeleton import ELBOWS, NOSE, SHOULDERS, WRISTS, box_of
from kinesic.parts.hands.framing import framing_at_wrist
from kinesic.parts.landmarks import Framing
from kinesic.parts.part import Body

_GRID_SIZE_WIDTHS, _GRID_STEP_WIDTHS = 0.65, 0.6
_GRID_ROWS = ((0, 2), (1, 2), (2, 2), (3, 1))
"""Steps below the neck, and how many to each side."""
_FOREARM_REACH_WIDTHS, _ARM_REACH_WIDTHS = 1.4, 2.3


class Arm(NamedTuple):
    """Joints are in pixels, and NaN if they are not seen."""

    side: str
    shoulder: np.ndarray
    elbow: np.ndarray
    wrist: np.ndarray
    wrist_confidence: float
    nose: np.ndarray
    width: float
    """Of the shoulders."""
    flip: bool
    """Its hand looks like a left one."""

    @property
    def has_wrist(self) -> bool:
        return not math.isnan(self.wrist[0])

    def at_wrist(self) -> Framing:
        return framing_at_wrist(self.wrist, self.elbow, self.width, self.flip)

    def can_reach(self, place: np.ndarray) -> bool:
        beyond_elbow = math.dist(place, self.elbow) > _FOREARM_REACH_WIDTHS * self.width
        return not (
            beyond_elbow or math.dist(place, self.shoulder) > _ARM_REACH_WIDTHS * self.width
        )


def grid_over(body: Body) -> list[Framing]:
    """Crops that together hold most places where this body's hands can be."""
    (x, y), step = box_of(body.xy)[:2].tolist(), _GRID_STEP_WIDTHS * body.width
    return [
        # Hands point up before the chest, and else mostly down.
        Framing(
            x + across * step, y + down * step, _GRID_SIZE_WIDTHS * body.width, math.pi * (down > 1)
        )
        for down, reach in _GRID_ROWS
        for across in range(-reach, reach + 1)
    ]


def arms_of(body: Body, mirrored: bool) -> list[Arm]:
    xy = body.xy
    return [
        Arm(
            side=side,
            shoulder=xy[shoulder],
            elbow=xy[elbow],
            wrist=xy[wrist],
            wrist_confidence=float(body.confidence[wrist]),
            nose=xy[NOSE],
            width=body.width,
            flip=(side == "left") != mirrored,
        )
        for side, shoulder, elbow, wrist in zip(
            ("left", "right"), SHOULDERS, ELBOWS, WRISTS, strict=True
        )
    ]
