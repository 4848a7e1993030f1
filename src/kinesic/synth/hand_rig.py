"""Forward kinematics of a hand: known angles to the 21 points of `core.hand`.

Millimetres, in the camera's axes (x right, y down, z away), from the hand's base. Unturned, the
palm faces the camera and the fingers point up, so a right hand's thumb is on the picture's right.
"""

from dataclasses import dataclass, field, replace

import numpy as np

ACROSS, ALONG, OUT_OF_PALM = np.array([[1.0, 0, 0], [0, -1.0, 0], [0, 0, -1.0]])
"""Towards the thumb, the fingers and what the palm faces, for an unturned right hand."""
ROOTS = np.array(
    [[24.0, -17, -9], [25, -89, 0], [3, -93, 2], [-16, -87, 0], [-33, -76, -4]],
)
"""The thumb's CMC joint and the four knuckles."""
LENGTHS = np.array([[39.0, 32, 26], [39, 23, 21], [43, 26, 22], [40, 25, 22], [31, 19, 19]])
_THUMB_BENDS_TOWARDS = np.array([-55.0, -75, -5])
_THUMB_LIMITS = np.array([[0.0, 60], [-10, 65], [-15, 85], [-15, 65], [-40, 40]]).T


@dataclass(frozen=True, eq=False)
class Handshape:
    """Angles in degrees, from the thumb to the little finger."""

    flexion: np.ndarray = field(default_factory=lambda: np.zeros((5, 3)))
    """(5, 3): MCP, PIP and DIP. For the thumb: its lift out of the palm's plane, MCP and IP."""
    spread: np.ndarray = field(default_factory=lambda: np.array([45.0, 0, 0, 0, 0]))
    """(5,): from the hand's long axis, positive towards the thumb's side."""
    thumb_twist: float = 0.0
    """About the thumb's own length, positive as its pad turns to face out of the palm."""

    def towards(self, other: "Handshape", share: float) -> "Handshape":
        """The shape that is `share` of the way to `other`."""
        return Handshape(
            self.flexion + share * (other.flexion - self.flexion),
            self.spread + share * (other.spread - self.spread),
            self.thumb_twist + share * (other.thumb_twist - self.thumb_twist),
        )


def bone_axes(shape: Handshape) -> np.ndarray:
    """(5, 3, 2, 3): the way that each bone of a right hand points, and that its pad faces."""
    spread = np.radians(shape.spread)[:, None]
    flexion = np.radians(shape.flexion)
    level = np.cos(spread) * ALONG + np.sin(spread) * ACROSS
    cos, sin = np.cos(flexion[:, :1]), np.sin(flexion[:, :1])
    first, pad = cos * level + sin * OUT_OF_PALM, cos * OUT_OF_PALM - sin * level
    inwards = _THUMB_BENDS_TOWARDS - first[0] * (first[0] @ _THUMB_BENDS_TOWARDS)
    inwards /= np.linalg.norm(inwards)
    twist = np.radians(shape.thumb_twist)
    pad[0] = np.cos(twist) * inwards + np.sin(twist) * np.cross(first[0], inwards)
    bend = (np.cumsum(flexion, axis=1) - flexion[:, :1])[..., None]
    first, pad = first[:, None], pad[:, None]
    cos, sin = np.cos(bend), np.sin(bend)
    return np.stack([cos * first + sin * pad, cos * pad - sin * first], axis=2)


def hand_points(
    shape: Handshape,
    side: str = "right",
    rotation: np.ndarray | None = None,
    lengths: np.ndarray = LENGTHS,
) -> np.ndarray:
    """(21, 3) points. A left hand is a right one mirrored in x, before the rotation (3, 3)."""
    bones = bone_axes(shape)[:, :, 0] * lengths[..., None]
    fingers = np.cumsum(np.concatenate([ROOTS[:, None], bones], axis=1), axis=1)
    points = np.vstack([np.zeros(3), fingers.reshape(20, 3)])
    points[:, 0] *= {"right": 1, "left": -1}[side]
    return points if rotation is None else points @ rotation.T


def facing(palm: np.ndarray | tuple, fingers: np.ndarray | tuple) -> np.ndarray:
    """The rotation that points the hand along `fingers`, with its palm nearest to `palm`."""
    along = np.divide(fingers, np.linalg.norm(fingers))
    out = palm - along * (along @ palm)
    out /= np.linalg.norm(out)
    return np.column_stack([np.cross(along, out), -along, -out])


def with_thumb_at(shape: Handshape, target: np.ndarray) -> Handshape:
    """The shape with its thumb's tip as near to `target` as a small change of angles brings it."""

    def posed(angles: np.ndarray) -> Handshape:
        flexion, spread = shape.flexion.copy(), shape.spread.copy()
        flexion[0], spread[0] = angles[:3], angles[3]
        return replace(shape, flexion=flexion, spread=spread, thumb_twist=angles[4])

    angles = np.r_[shape.flexion[0], shape.spread[0], shape.thumb_twist]
    for _ in range(12):
        tips = np.array([hand_points(posed(angles + nudge))[4] for nudge in np.eye(6, 5)])
        slopes = tips[:5] - tips[5]
        step = slopes @ np.linalg.solve(slopes.T @ slopes + 0.1 * np.eye(3), target - tips[5])
        angles = np.clip(angles + step, *_THUMB_LIMITS)
    return posed(angles)


_FINGER_POSES = {
    "|": (0, 0, 0),  # straight
    "r": (18, 22, 10),  # relaxed
    "b": (78, 3, 2),  # bent at the knuckle
    "f": (72, 26, 8),  # flat against the thumb
    "c": (22, 45, 28),  # curved
    "o": (48, 66, 35),  # round, to meet the thumb
    "h": (2, 80, 55),  # hooked
    "e": (15, 105, 68),  # curled onto the pads of the palm
    "n": (62, 85, 35),  # folded over the thumb
    "a": (80, 100, 25),  # closed, with the tips flat on the palm
    "s": (85, 100, 60),  # closed in a fist
}
_SPREADS = {
    "together": (-2, 0, 1, 3),
    "loose": (5, 0, -5, -11),
    "apart": (15, 1, -12, -28),
    "v": (14, -10, 0, 3),
    "crossed": (-19, 13, 0, 3),
    "split": (10, 12, -16, -14),
    "outer": (7, 0, 0, -20),
}
_THUMBS = {
    "out": (8, 0, -10, 60),
    "loose": (22, 10, 10, 38),
    "beside": (14, 22, 0, 27),
    "opposed": (52, 12, 18, 20),
    "hooked": (12, 25, 65, 55),
    "across": (30, 50, 30, 8),
}
_SHAPES: dict[str, tuple[str, str, str | tuple[int, float, float, float]]] = {
    # The thumb is named, or has its tip at a point of the hand, moved by so many millimetres.
    "flat": ("||||", "together", "beside"),
    "open_b": ("||||", "together", "out"),
    "spread": ("||||", "apart", "out"),
    "relaxed": ("rrrr", "loose", "loose"),
    "fist": ("ssss", "together", (10, 4, 14, -14)),
    "point": ("|sss", "together", (10, 0, 12, -15)),
    "pinch": ("orrr", "loose", (8, 2, 7, -3)),
    "thumb_up": ("ssss", "together", "out"),
    "claw": ("hhhh", "apart", "hooked"),
    "bent": ("bbbb", "together", "beside"),
    "bent_open": ("bbbb", "together", "opposed"),
    "bent_l": ("hsss", "together", "hooked"),
    "bent_v": ("hhss", "v", (14, 2, 14, -14)),
    "bent_3": ("hhss", "v", "hooked"),
    "flat_o": ("ffff", "together", (12, 6, 11, 3)),
    "baby_o": ("osss", "together", (8, 2, 7, -3)),
    "baby_c": ("csss", "together", "opposed"),
    "beak": ("ffss", "together", (8, -5, 11, 3)),
    "open_8": ("|b||", "apart", "loose"),
    "open_f": ("f|||", "apart", "opposed"),
    "ball": ("cccc", "apart", "opposed"),
    "grip": ("oooo", "together", "opposed"),
    "key": ("nsss", "together", (7, 13, -4, 0)),
    "horns": ("|ss|", "outer", (10, -6, 14, -14)),
    "ily": ("|aa|", "outer", "out"),
    "split": ("||||", "split", "out"),
    "middle": ("s|ss", "together", "beside"),
    "3": ("||ss", "v", "out"),
    "4": ("||||", "apart", "across"),
    "7": ("||o|", "apart", (16, 4, 7, -3)),
    "8": ("|o||", "apart", (12, 2, 7, -3)),
    "a": ("aaaa", "together", (5, 17, -3, -22)),
    "b": ("||||", "together", "across"),
    "c": ("cccc", "together", "opposed"),
    "d": ("|ooo", "together", (12, 2, 7, -3)),
    "e": ("eeee", "together", (16, 0, 14, -3)),
    "f": ("o|||", "apart", (8, 2, 7, -3)),
    "g": ("bsss", "together", "opposed"),
    "i": ("sss|", "outer", (10, 4, 14, -14)),
    "k": ("|bss", "loose", (10, 14, 2, 8)),
    "l": ("|sss", "together", "out"),
    "m": ("nnns", "together", (17, 8, 4, -26)),
    "n": ("nnss", "together", (13, 8, 6, -28)),
    "o": ("oooo", "together", (12, 8, 7, -3)),
    "r": ("|rss", "crossed", (14, 2, 14, -14)),
    "t": ("nsss", "loose", (6, -13, 0, -4)),
    "u": ("||ss", "together", (14, 2, 14, -14)),
    "v": ("||ss", "v", (14, 2, 14, -14)),
    "w": ("|||n", "apart", (20, 3, 2, -11)),
    "x": ("hsss", "together", (10, 0, 12, -15)),
    "y": ("aaa|", "outer", "out"),
}
HANDSHAPES = tuple(_SHAPES)
"""Letters and digits are those of ASL. Its S is `fist`, its 1 `point` and its 5 `spread`."""


def handshape(name: str) -> Handshape:
    """One of `HANDSHAPES`."""
    fingers, spread, thumb = _SHAPES[name]
    *flexion, angle = _THUMBS[thumb] if isinstance(thumb, str) else (35, 25, 25, 20)
    shape = Handshape(
        np.array([flexion, *(_FINGER_POSES[finger] for finger in fingers)], float),
        np.array([angle, *_SPREADS[spread]], float),
    )
    if spread == "crossed":  # The index passes in front of the middle finger.
        shape.flexion[1:3] = (14, 0, 0), (-10, 12, 8)
    if isinstance(thumb, str):
        return shape
    return with_thumb_at(shape, hand_points(shape)[thumb[0]] + thumb[1:])
