"""People whose wrists go from place to place, in shoulder widths from the neck."""

import numpy as np

from kinesic.core.skeleton import WRISTS
from kinesic.synth.gesture_clip import minimum_jerk
from support.tracks import bodies, standing

HANGING, LAP, TABLE, CLASPED = (0.65, 1.6), (0.3, 1.35), (0.45, 0.95), (0.1, 1.05)
CHEST, FACE, OUT_LOW = (0.3, 0.4), (0.2, -0.4), (1.05, 1.3)
WIDTH, NECK, REACH_SECONDS = 100, (320, 120), 0.5


def path(time, script):
    """`script` has places, each with the seconds spent there. A reach takes half a second."""
    (place, start), *later = script
    xy = np.tile(np.array(place, float), (len(time), 1))
    for following, seconds in later:
        progress = minimum_jerk(np.clip((time - start) / REACH_SECONDS, 0, 1))
        xy += progress[:, None] * np.subtract(following, place)
        place, start = following, start + REACH_SECONDS + seconds
    return xy


def sitting(right, left=None, rate=25, noise=0.0, bottom=np.inf, people=1):
    """Without a script of its own, the left stays where the right begins. `bottom` hides wrists."""
    seconds = sum(stay + REACH_SECONDS for _, stay in right) - REACH_SECONDS
    time = np.arange(round(seconds * rate)) / rate
    xy, rng = standing(len(time), WIDTH), np.random.default_rng(0)
    for wrist, script, side in zip(WRISTS, (left or right[:1], right), (1, -1), strict=True):
        own = path(time, script) * (side, 1) + rng.normal(0, noise, (len(time), 2))
        xy[:, wrist] = np.where(own[:, [1]] > bottom, np.nan, own * WIDTH + NECK)
    return bodies(time, *[np.add(standing(len(time), WIDTH), (200, 0))] * (people - 1), xy)
