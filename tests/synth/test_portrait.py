import numpy as np
import pytest
from support.faces import face_shape

from kinesic.core.face import EXPRESSION, LEFT_EYE, RIGHT_EYE
from kinesic.core.rotation import from_angles
from kinesic.synth.face_rig import SHAPES, FaceRig
from kinesic.synth.portrait import SPAN, PortraitRenderer, Skin
from kinesic.training.tasks.face.expression import expression_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rig(shared):
    return FaceRig.read(shared / "depth/ict_head")


@pytest.mark.parametrize(
    ("shapes", "signal", "least"),
    [
        (SHAPES["blink"][:1], "left_eye_closure", 0.9),
        (SHAPES["brow_outer_up"][1:], "right_brow_raise", 0.25),
        (SHAPES["brow_down"], "frown", 0.25),
        (SHAPES["jaw_open"], "mouth_opening", 0.6),
        (SHAPES["smile"], "mouth_width", 0.25),
    ],
)
def test_each_shape_moves_its_own_signal_most(rig, shapes, signal, least):
    rest, weights = rig.model.vertices, np.zeros(len(rig.model.expression))
    weights[shapes] = 1
    before, after = expression_of(np.array([rest, rig.expressing(rest, weights)])[:, rig.landmarks])
    assert EXPRESSION.labels[np.argmax(np.abs(after - before))] == signal
    assert (after - before).max() > least


def test_the_photographs_features_land_on_the_points(rig):
    points, photograph = face_shape()[:, :2] + 100, np.full((200, 200, 3), 120, np.uint8)
    photograph[90:106, 92:108] = (250, 0, 0)  # Around the tip of the nose.
    renderer, room = PortraitRenderer(rig), np.zeros((4, 4, 3), np.uint8)
    portrait = renderer.render(
        np.random.default_rng(2),
        rig.model.vertices,
        from_angles(60, 0, 0),
        Skin(photograph, points),
        room,
        plain=True,
    )
    red, green, _ = portrait.picture.astype(int).transpose(2, 0, 1)
    rows, columns = np.nonzero(red > 4 * green + 40)
    assert (columns.mean(), rows.mean()) == pytest.approx(portrait.points[30], abs=5)
    assert np.ptp(portrait.points, axis=0).max() == pytest.approx(renderer.side / SPAN)
    # A positive yaw looks to the picture's left, and so shows the left eye.
    assert portrait.points[30, 0] < portrait.points[:, 0].mean()
    assert portrait.visible[LEFT_EYE].sum() > portrait.visible[RIGHT_EYE].sum()
