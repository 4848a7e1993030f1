import copy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.clips import demo_pictures

from kinesic.body.estimate import BodyEstimator
from kinesic.body.reader import Poses
from kinesic.body.second_opinion import combined
from kinesic.body.visibility import doubt_of
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, WRISTS
from kinesic.models.model import Model

SIZE = (400, 300)


def pose(wrist=(150, 200), confidence=0.95, visible=1.0):
    """Somebody 100 pixels wide. The arguments are of the left wrist."""
    xy = np.tile([250.0, 150.0], (1, len(JOINTS), 1))
    confidences, visibilities = np.full((2, 1, len(JOINTS)), 0.95)
    xy[0, WRISTS[0]], confidences[0, WRISTS[0]], visibilities[0, WRISTS[0]] = (
        wrist,
        confidence,
        visible,
    )
    return Poses(xy, confidences, visibilities, np.ones(1), np.full(1, 100.0), np.zeros(1))


@pytest.mark.parametrize(
    ("first", "doubt"),
    [
        (pose(), 0.05),
        (pose(confidence=0.4), 0.6),
        (pose(confidence=0.55, visible=0.6), 0.55),
        (pose(confidence=0.2, visible=0.2), 0.05),
        (pose((150, 295), confidence=0.55, visible=0.6), 0.05),
    ],
    ids=["sure", "unsure where", "unsure whether", "most likely hidden", "resting at the edge"],
)
def test_doubt(first, doubt):
    assert doubt_of(first, SIZE) == pytest.approx([doubt])


def test_near_answers_are_averaged_and_keep_their_confidence():
    both = combined(pose((150, 200), 0.8), pose((160, 200), 0.8), 0.75)
    assert both.xy[0, WRISTS[0]] == pytest.approx((157.5, 200))
    assert both.confidence[0, WRISTS[0]] == pytest.approx(0.8)


@given(st.floats(0.01, 1), st.floats(0.01, 1), st.floats(30, 200))
def test_nothing_is_put_between_distant_answers(first, second, apart):
    both = combined(pose((150, 200), first), pose((150 + apart, 200), second), 0.5)
    assert both.xy[0, WRISTS[0], 0] == pytest.approx(150 + apart * (second > first))
    assert both.confidence[0, WRISTS[0]] <= 0.5


def test_the_accurate_model_gives_a_mirror_image_the_mirrored_answer():
    estimator, rgb = BodyEstimator.open(pose="accurate"), demo_pictures()[20]
    found, last = estimator.find(Picture.from_rgb(rgb)), rgb.shape[1] - 1
    box = found.boxes[[found.scores.argmax()]]
    plain = estimator.estimate([Picture.from_rgb(rgb)], box).values[0]
    mirror = Picture.from_rgb(rgb[:, ::-1].copy())
    mirrored = estimator.estimate([mirror], box * (-1, 1, 1) + (last, 0, 0)).values[0, OTHER_SIDE]
    assert estimator.is_symmetric()
    assert not BodyEstimator.open().is_symmetric()
    np.testing.assert_allclose(mirrored * (-1, 1, 1) + (last, 0, 0), plain, atol=0.1)


@pytest.mark.parametrize(("adapted_from", "is_helped"), [("body-pose", True), ("", False)])
def test_of_users_models_only_the_adapted_get_a_second_opinion(adapted_from, is_helped):
    own = copy.copy(Model.open("body-pose"))
    own.card = replace(own.card, name="anna", adapted_from=adapted_from)
    assert bool(BodyEstimator(Model.open("body-finder"), own).second_opinion) == is_helped
