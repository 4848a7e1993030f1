"""Random handshapes and orientations that a hand can take."""

from dataclasses import replace
from functools import cache

import numpy as np

from kinesic.synth.hand_rig import HANDSHAPES, Handshape, facing, hand_points, handshape

_named = cache(handshape)
_LEAST = np.array([[0, -10, -20], *[[-20, -5, -8]] * 4])
_MOST = np.array([[62, 65, 85], *[[92, 108, 80]] * 4])
_FINGER_OF_SAMPLE = np.repeat(np.arange(5), 7)
_OTHER_FINGER = _FINGER_OF_SAMPLE[:, None] != _FINGER_OF_SAMPLE
_NEAREST_MM = 10


def collides(points: np.ndarray) -> bool:
    """Whether a finger passes through another or through the palm. The hand is unturned."""
    joints = points[1:].reshape(5, 4, 3)
    samples = np.hstack([joints, (joints[:, 1:] + joints[:, :-1]) / 2]).reshape(-1, 3)
    gaps = np.linalg.norm(samples[:, None] - samples, axis=2)
    x, y, z = joints[:, 3].T
    return bool(gaps[_OTHER_FINGER].min() < _NEAREST_MM or ((x < 25) & (y > -80) & (z > -14)).any())


def _free_shape(rng: np.random.Generator, thumb: Handshape) -> Handshape:
    """Fingers that move together, as in a grasp, or each on its own."""
    independence = rng.choice([0.06, 0.12, 0.5])
    knuckles, middles = (
        rng.beta(1.2, 1.8, (2, 1))
        + rng.normal(0.04, 0.07) * np.arange(-1, 3)
        + rng.normal(0, independence, (2, 4))
    ).clip(0, 1)
    fingers = np.column_stack([100 * knuckles - 10, 105 * middles, rng.uniform(35, 75) * middles])
    fan = rng.uniform(-0.1, 1.1) * np.array([15, 1, -12, -28]) * (1 - knuckles)
    flexion = np.vstack([thumb.flexion[0], fingers])
    return replace(thumb, flexion=flexion, spread=np.r_[thumb.spread[0], fan])


def random_handshape(rng: np.random.Generator) -> tuple[str, Handshape]:
    """A named shape made loosely, a `blend` of two, or a `free` one."""
    while True:
        name, other = (HANDSHAPES[i] for i in rng.integers(len(HANDSHAPES), size=2))
        shape, kind = _named(name), rng.random()
        if kind < 0.25:
            name, shape = "blend", shape.towards(_named(other), rng.uniform(0.2, 0.8))
        elif kind < 0.55:
            name, shape = "free", _free_shape(rng, shape.towards(_named("relaxed"), rng.random()))
        for looseness in rng.uniform(0.4, 1.5) * np.array([1, 0.6, 0.3]):
            loose = Handshape(
                np.clip(shape.flexion + looseness * rng.normal(0, 6, (5, 3)), _LEAST, _MOST),
                shape.spread + looseness * rng.normal(0, [6, 2.5, 2, 2, 3.5]),
                shape.thumb_twist + looseness * rng.normal(0, 7),
            )
            if not collides(hand_points(loose)):
                return name, loose


def random_orientation(rng: np.random.Generator) -> np.ndarray:
    """Any, but the fingers seldom point away from the camera, where the arm hides them."""
    while True:
        fingers = rng.normal(size=3)
        if fingers[2] / np.linalg.norm(fingers) < rng.uniform(0.2, 0.7):
            return facing(rng.normal(size=3) * [1, 1, 1.3], fingers)
