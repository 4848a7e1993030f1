import numpy as np
import pytest

from kinesic.core.hand import CHAINS
from kinesic.synth.hand_mesh import HandMesh, unit
from kinesic.synth.hand_poses import collides, random_handshape, random_orientation
from kinesic.synth.hand_raster import share_lit
from kinesic.synth.hand_render import HandRenderer
from kinesic.synth.hand_rig import ALONG, LENGTHS, Handshape, bone_axes, hand_points, handshape

BONES = [
    *np.stack([CHAINS[:, 1:-1], CHAINS[:, 2:]], axis=2).reshape(-1, 2),
    (0, 9),
    (0, 21),
    (21, 22),
]
SIDES_OF_A_BAR = [
    t for i in range(4) for j in [(i + 1) % 4] for t in ((i, j, j + 4), (i, j + 4, i + 4))
]
ENDS_OF_A_BAR = [(0, 2, 1), (0, 3, 2), (4, 5, 6), (4, 6, 7)]


@pytest.fixture(scope="module")
def bars():
    """A square bar around each bone of a flat hand, with nails on the backs of the last ones."""
    joints = np.vstack([hand_points(Handshape()), -240 * ALONG, -540 * ALONG])
    pads = [*bone_axes(Handshape())[:, :, 1].reshape(-1, 3), *[np.array([0, 0, -1])] * 3]
    vertices = []
    for (start, end), pad in zip(BONES, pads, strict=True):
        along = unit(joints[end] - joints[start])
        ring = 10 * np.array([pad, np.cross(along, pad), -pad, -np.cross(along, pad)])
        vertices += [ring + joints[start] - 6 * along, ring + joints[end] + 6 * along]
    triangles = np.vstack([np.add(SIDES_OF_A_BAR + ENDS_OF_A_BAR, 8 * bone) for bone in range(18)])
    nails = np.tile([0.0, 0, 1, 0], 36)
    return HandMesh(np.vstack(vertices), triangles, np.repeat(np.eye(18), 8, axis=0), joints, nails)


def test_flesh_follows_the_rig(bars):
    shape, lengths = handshape("fist"), LENGTHS * 1.1
    vertices, points = bars.posed(shape, lengths, -ALONG, -ALONG)
    joints = hand_points(shape, lengths=lengths)
    middles = vertices.reshape(18, 8, 3).mean(axis=1)
    assert middles[:15] == pytest.approx(joints[np.array(BONES[:15])].mean(axis=1))
    assert np.linalg.norm(points - joints, axis=1).max() < 12


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_points_lie_on_the_matte_and_fill_a_third_of_the_picture(bars, seed):
    rng = np.random.default_rng(seed)
    shape, side = random_handshape(rng)[1], ("left", "right")[seed % 2]
    rgba, points = HandRenderer(bars).render(rng, shape, side, random_orientation(rng))
    columns, rows = points[2:, :2].round().astype(int).T
    assert (rgba[rows, columns, 3] > 0).all()
    assert (rgba[..., 3] > 0).mean() < 0.3
    assert np.ptp(points[:, :2], axis=0).max() == pytest.approx(64)


@pytest.mark.slow
@pytest.mark.parametrize(("side", "thumb_x"), [("right", 1), ("left", -1)])
def test_side_and_depth_are_as_pictured(bars, side, thumb_x):
    rng = np.random.default_rng(0)
    points = HandRenderer(bars).render(rng, handshape("bent"), side, np.eye(3)).points
    assert np.sign(points[5, 0] - points[17, 0]) == thumb_x
    assert points[0, 2] == 0
    assert points[12, 2] < -30


@pytest.mark.slow
def test_a_surface_shades_only_what_is_behind_it():
    roof = [[-30.0, -30, 0], [30, -30, 0], [0, 30, 0]]
    others = [[0.0, 0, 20], [0, 0, -20], [60, 0, 20]]
    lit = share_lit(np.array(roof + others), np.array([[0, 1, 2]]))
    assert lit[3:] == pytest.approx([0, 1, 1], abs=1e-6)


def test_fingers_that_pass_through_each_other_collide():
    assert not collides(hand_points(Handshape()))
    assert collides(hand_points(Handshape(spread=np.array([45.0, -20, 0, 0, 0]))))
