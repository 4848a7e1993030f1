import numpy as np
import pytest

from kinesic.core.hand import CHAINS
from kinesic.synth.hand_rig import HANDSHAPES, LENGTHS, Handshape, facing, hand_points, handshape


@pytest.mark.parametrize("seed", range(5))
def test_points_have_the_angles_and_lengths_asked_for(seed):
    rng = np.random.default_rng(seed)
    shape = Handshape(rng.uniform(5, 80, (5, 3)), rng.uniform(-20, 20, 5), rng.uniform(-30, 30))
    points = hand_points(shape, "left", facing(*rng.normal(size=(2, 3))))
    bones = np.diff(points[CHAINS[:, 1:]], axis=1)
    assert np.linalg.norm(bones, axis=2) == pytest.approx(LENGTHS)
    bones /= LENGTHS[..., None]
    angles = np.degrees(np.arccos((bones[:, 1:] * bones[:, :-1]).sum(axis=2)))
    assert angles == pytest.approx(shape.flexion[:, 1:])


@pytest.mark.parametrize(("side", "thumb_x"), [("right", 1), ("left", -1)])
def test_a_raised_palm_has_its_thumb_towards_the_body(side, thumb_x):
    points = hand_points(handshape("spread"), side)
    assert np.sign(points[4, 0]) == thumb_x
    assert points[12, 1] < -170


@pytest.mark.parametrize("side", ["left", "right"])
def test_fingers_bend_the_way_that_the_palm_faces(side):
    rotation = facing(palm=(0, 1, 0), fingers=(1, 0, 0))
    assert np.linalg.det(rotation) == pytest.approx(1)
    points = hand_points(handshape("bent"), side, rotation)
    assert points[9, 0] > 80
    assert points[12, 1] > 80


@pytest.mark.parametrize(("name", "tip"), [("f", 8), ("8", 12), ("7", 16), ("w", 20)])
def test_the_thumb_meets_the_finger_that_the_handshape_names(name, tip):
    points = hand_points(handshape(name))
    assert np.linalg.norm(points[4] - points[tip]) < 15


def test_no_two_handshapes_are_alike():
    points = np.array([hand_points(handshape(name)) for name in HANDSHAPES])
    gaps = np.linalg.norm(points[:, None] - points, axis=3).max(axis=2)
    assert gaps[np.triu_indices(len(points), 1)].min() > 8
