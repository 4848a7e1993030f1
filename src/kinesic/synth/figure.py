"""A drawn, gesturing figure whose joints are known exactly.

Lengths are in shoulder widths from the neck, with y down. The figure faces the camera.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.skeleton import ELBOWS, EYES, HIPS, JOINTS, NOSE, SHOULDERS, WRISTS

Colour = tuple[float, float, float]
UPPER_ARM, FOREARM = 0.88, 0.78
_FRACTION_BITS = 4


@dataclass(frozen=True)
class Look:
    """The figure's colours, as RGB, and its clothes and build."""

    skin: Colour = (214, 160, 126)
    hair: Colour = (58, 40, 32)
    shirt: Colour = (38, 96, 150)
    trousers: Colour = (48, 50, 62)
    long_sleeves: bool = False
    build: float = 1.0
    """A factor on the thickness of the limbs and hips."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Look":
        tone = rng.random()
        return cls(
            skin=_colour(tone * np.array([245, 205, 180]) + (1 - tone) * np.array([100, 62, 44])),
            hair=_colour(rng.uniform(15, 190) * np.array([1, 0.78, 0.6])),
            shirt=_colour(rng.uniform(15, 240, 3)),
            trousers=_colour(rng.uniform(15, 120, 3)),
            long_sleeves=bool(rng.random() < 0.5),
            build=rng.uniform(0.85, 1.15),
        )


def pose_from(arms: np.ndarray, sway: float = 0.0) -> np.ndarray:
    """The joints (joints, 2) of a figure with these arms, and its head moved sideways by `sway`.

    `arms` is (2, 3), left and then right. Each has the angles of the upper arm and the forearm, in
    degrees outwards from hanging down, and the fraction of the forearm's length that is seen.
    """
    xy = np.zeros((len(JOINTS), 2))
    outwards = np.array([[1.0, 1.0], [-1.0, 1.0]])

    def direction(degrees: np.ndarray) -> np.ndarray:
        angle = np.radians(degrees)
        return np.stack([np.sin(angle), np.cos(angle)], axis=1) * outwards

    xy[NOSE] = (sway, -0.56)
    xy[EYES] = xy[NOSE] + outwards * (0.11, -0.1)
    xy[SHOULDERS] = outwards * (0.5, 0.0)
    xy[HIPS] = outwards * (0.31, 1.42)
    upper_arm, forearm, foreshortening = arms.T
    xy[ELBOWS] = xy[SHOULDERS] + UPPER_ARM * direction(upper_arm)
    xy[WRISTS] = xy[ELBOWS] + FOREARM * foreshortening[:, None] * direction(forearm)
    return xy


def random_pose(rng: np.random.Generator) -> np.ndarray:
    """The joints (joints, 2) of a figure with random arms."""
    arms = np.stack(
        [rng.triangular(-15, 10, 100, 2), rng.uniform(-180, 180, 2), rng.uniform(0.6, 1, 2)], axis=1
    )
    return pose_from(arms, rng.normal(0, 0.04))


def draw_figure(canvas: np.ndarray, xy: np.ndarray, look: Look) -> None:
    """Paint the figure onto an RGB picture, with its joints at the pixels `xy`."""
    pen = _Pen(canvas, float(np.linalg.norm(xy[SHOULDERS[0]] - xy[SHOULDERS[1]])))
    _draw_trunk(pen, xy, look)
    _draw_head(pen, xy, look)
    for shoulder, elbow, wrist in zip(xy[SHOULDERS], xy[ELBOWS], xy[WRISTS], strict=True):
        _draw_arm(pen, shoulder, elbow, wrist, look)


@dataclass(frozen=True)
class _Pen:
    """Draws antialiased shapes, whose sizes are given in shoulder widths."""

    canvas: np.ndarray
    scale: float

    def at(self, point: np.ndarray, x: float, y: float) -> np.ndarray:
        return point + self.scale * np.array([x, y])

    def fill_hull(self, points: np.ndarray, colour: Colour) -> None:
        """Fill the convex hull of the points."""
        hull = cv2.convexHull(np.round(points * 2**_FRACTION_BITS).astype(np.int32))
        cv2.fillConvexPoly(self.canvas, hull, colour, cv2.LINE_AA, _FRACTION_BITS)

    def ring(self, centre: np.ndarray, x: float, y: float) -> np.ndarray:
        angle = np.linspace(0, 2 * np.pi, 28, endpoint=False)
        return centre + self.scale * np.stack([x * np.cos(angle), y * np.sin(angle)], axis=1)

    def oval(self, centre: np.ndarray, x: float, y: float, colour: Colour) -> None:
        self.fill_hull(self.ring(centre, x, y), colour)

    def limb(self, a: np.ndarray, b: np.ndarray, ra: float, rb: float, colour: Colour) -> None:
        """A tapering capsule, darker towards its edges."""
        for share, brightness in ((1.0, 0.72), (0.84, 0.9), (0.55, 1.0)):
            ends = [self.ring(end, share * r, share * r) for end, r in ((a, ra), (b, rb))]
            self.fill_hull(np.concatenate(ends), _shade(colour, brightness))


def _draw_trunk(pen: _Pen, xy: np.ndarray, look: Look) -> None:
    neck = xy[SHOULDERS].mean(axis=0)
    for hip in xy[HIPS]:
        top = hip + 0.25 * (xy[HIPS].mean(axis=0) - hip)
        pen.limb(top, pen.at(top, 0, 2.6), 0.23 * look.build, 0.15, look.trousers)
    outline = [pen.ring(point, 0.1, 0.12) for point in xy[SHOULDERS]]
    outline += [pen.ring(pen.at(hip, 0, -0.08), 0.14 * look.build, 0.06) for hip in xy[HIPS]]
    outline.append(pen.ring(neck, 0.2, 0.22))
    pen.fill_hull(np.concatenate(outline), _shade(look.shirt, 0.86))
    pen.limb(pen.at(neck, 0, -0.14), pen.at(xy[NOSE], 0, 0.1), 0.14, 0.13, _shade(look.skin, 0.9))


def _draw_head(pen: _Pen, xy: np.ndarray, look: Look) -> None:
    nose = xy[NOSE]
    pen.oval(pen.at(nose, 0, -0.17), 0.29, 0.32, look.hair)
    for side in (-1, 1):
        pen.oval(pen.at(nose, 0.25 * side, -0.04), 0.04, 0.07, _shade(look.skin, 0.88))
    pen.oval(pen.at(nose, 0, -0.04), 0.24, 0.32, look.skin)
    pen.oval(pen.at(nose, 0, -0.34), 0.21, 0.1, look.hair)
    for eye in xy[EYES]:
        pen.oval(eye, 0.05, 0.026, (236, 232, 228))
        pen.oval(eye, 0.024, 0.024, (44, 32, 28))
        pen.oval(pen.at(eye, 0, -0.06), 0.06, 0.012, look.hair)
    pen.oval(nose, 0.04, 0.028, _shade(look.skin, 0.78))
    pen.oval(pen.at(nose, 0, 0.12), 0.08, 0.022, _colour(np.multiply(look.skin, (0.8, 0.52, 0.56))))


def _draw_arm(
    pen: _Pen, shoulder: np.ndarray, elbow: np.ndarray, wrist: np.ndarray, look: Look
) -> None:
    thick = look.build
    cuff = elbow if look.long_sleeves else shoulder + 0.6 * (elbow - shoulder)
    pen.limb(shoulder, elbow, 0.12 * thick, 0.105 * thick, look.skin)
    pen.limb(shoulder, cuff, 0.145 * thick, 0.125 * thick, look.shirt)
    pen.limb(elbow, wrist, 0.11 * thick, 0.07, look.shirt if look.long_sleeves else look.skin)
    heading = np.arctan2(*(wrist - elbow)[::-1])

    def along_hand(start: np.ndarray, length: float, angle: float = 0.0) -> np.ndarray:
        return pen.at(start, length * np.cos(heading + angle), length * np.sin(heading + angle))

    palm = along_hand(wrist, 0.16)
    for angle, length in ((-0.45, 0.22), (-0.15, 0.26), (0.15, 0.26), (0.45, 0.23), (1.2, 0.18)):
        pen.limb(palm, along_hand(palm, length, angle), 0.04, 0.026, look.skin)
    pen.limb(along_hand(wrist, 0.05), palm, 0.07, 0.105, look.skin)


def _colour(values: np.ndarray) -> Colour:
    red, green, blue = values.tolist()
    return red, green, blue


def _shade(colour: Colour, brightness: float) -> Colour:
    return _colour(np.multiply(colour, brightness))
