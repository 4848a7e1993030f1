import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kinesic.core.skeleton import ELBOWS, JOINTS, WRISTS
from kinesic.synth.forearms import HandPull

WIDTH = 50
PLACES = st.lists(st.tuples(st.floats(45, 115), st.floats(45, 115)), min_size=4, max_size=4)


def arms(places):
    xy = np.full((len(JOINTS), 2), np.nan)
    xy[ELBOWS + WRISTS] = places
    return xy


@settings(derandomize=True, max_examples=40, deadline=None)
@given(PLACES, st.integers(0, 1000))
def test_a_label_stays_on_what_it_marked(places, seed):
    xy = arms(places)
    pull = HandPull.random(np.random.default_rng(seed), xy, WIDTH)
    # Each pixel holds its own place, so the warped picture says where it came from.
    (origins,) = pull.of_pictures(np.dstack(np.meshgrid(*[np.arange(160.0, dtype="f4")] * 2)))
    x, y = pull.of_points(np.array(places)).astype(np.float32).T[:, None]
    assert np.abs(cv2.remap(origins, x, y, cv2.INTER_LINEAR)[0] - places).max() < 0.2


def test_hanging_forearms_get_longer_and_shorter_and_elbows_hardly_move():
    xy = arms([(115, 70), (45, 70), (115, 110), (45, 110)])
    pulls = [HandPull.random(np.random.default_rng(seed), xy, WIDTH) for seed in range(200)]
    down = (np.array([pull.of_points(xy) for pull in pulls]) - xy)[..., 1] / WIDTH
    shortest, longest = np.percentile(down[:, WRISTS], [5, 95])
    assert shortest < -0.1 and longest > 0.2
    assert np.abs(down[:, ELBOWS]).max() < 0.08


def test_nothing_moves_without_a_forearm():
    xy = arms([(115, 70), (45, 70), (np.nan, np.nan), (np.nan, np.nan)])
    pull = HandPull.random(np.random.default_rng(0), xy, WIDTH)
    picture = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
    assert np.array_equal(pull.of_pictures(picture)[0], picture)
    assert np.array_equal(pull.of_points(xy), xy, equal_nan=True)
