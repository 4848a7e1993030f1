"""Following by optical flow alone, as for a finger, on a spot whose path is known."""

import cv2
import numpy as np

from kinesic.core.picture import Picture
from kinesic.viewer.follow import Ending, Follower, Step

PATH = np.array([(100 + 5 * step, 100 + round(20 * np.sin(step / 3))) for step in range(16)])
NOWHERE = np.full((11, 2), np.nan)


def texture(seed, shape):
    noise = np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)


def picture(x, y):
    rgb = texture(0, (200, 260)) // 3
    rgb[y - 16 : y + 17, x - 16 : x + 17] = texture(1, (33, 33))
    return Picture.from_rgb(rgb)


def follow(pictures, tracked, until_met=True):
    steps = (Step(*pair, NOWHERE) for pair in zip(pictures[1:], tracked[1:], strict=True))
    return Follower(60).follow(PATH[0], pictures[0], steps, until_met)


def test_it_goes_on_until_the_tracks_are_right_again():
    pictures, tracked = [picture(*xy) for xy in PATH], PATH.astype(float)
    tracked[:10], tracked[4] = (20, 20), PATH[4]
    path, ending = follow(pictures, tracked)
    np.testing.assert_allclose(path, PATH[1:10], atol=1.5)
    assert ending == Ending.MET
    np.testing.assert_allclose(follow(pictures, tracked, until_met=False)[0], PATH[1:], atol=2)


def test_it_stops_where_the_picture_no_longer_shows_the_spot():
    others = [Picture.from_rgb(texture(seed, (200, 260))) for seed in range(2, 12)]
    path, ending = follow([*(picture(*xy) for xy in PATH[:6]), *others], 0 * PATH)
    assert (len(path), ending) == (5, Ending.LOST)
