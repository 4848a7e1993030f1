"""The face's framing, axes and signals, with a network that is replaced by the truth."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.faces import FrontalFace, face_shape

from kinesic.core.face import EXPRESSION, FACE_MIRROR, LEFT_BROW
from kinesic.core.picture import Picture
from kinesic.core.rotation import angle_between, from_angles, to_angles
from kinesic.core.series import Series
from kinesic.core.skeleton import EYES, JOINTS, NOSE
from kinesic.parts.face.framing import framing_of_points, framing_on_body, to_picture_axes
from kinesic.parts.face.part import FacePart
from kinesic.parts.face.reader import MIRRORED_SIGNALS, FaceReader
from kinesic.parts.landmarks import Framing, LandmarkCrop
from kinesic.parts.part import Body
from kinesic.tracking.smooth_series import smooth_series
from kinesic.training.tasks.face.expression import LEFT_LIDS, expression_of

PICTURE = Picture.from_rgb(np.full((240, 320, 3), 150, np.uint8))


def signals_of(shape):
    return dict(zip(EXPRESSION.labels, expression_of(shape), strict=True))


def body_at(x, y, width=130.0):
    xy = np.full((len(JOINTS), 2), np.nan)
    xy[NOSE], xy[EYES] = (x, y), [(x + 13, y - 14), (x - 13, y - 14)]
    return Body(xy, np.ones(len(JOINTS)), width)


def part_with(model, mirrored=False):
    return FacePart(lambda *_: model, accurate=False, mirrored=mirrored)


@given(roll=st.floats(-179, 179), zoom=st.floats(0.2, 5))
def test_the_framing_turns_and_grows_with_the_face(roll, zoom):
    upright = framing_of_points(face_shape()[:, :2])
    turned = framing_of_points(zoom * (face_shape() @ from_angles(0, 0, roll).T)[:, :2])
    assert math.degrees(turned.angle) == pytest.approx(roll, abs=1e-4)
    assert turned.size == pytest.approx(zoom * upright.size)


@given(angle=st.floats(-3, 3), flip=st.booleans())
def test_axes_go_to_the_picture_as_the_crops_pixels_do(angle, flip):
    framing, crop = Framing(5, 7, 40, angle, flip), LandmarkCrop(128, 1.4)
    expected = crop.view(framing)[:2, :2] / crop.step(framing)
    assert to_picture_axes(framing)[:2, :2] == pytest.approx(expected)


def test_a_body_whose_eyes_are_exchanged_is_not_taken_to_be_upside_down():
    body = body_at(100, 80)
    plain = framing_on_body(body.xy, body.width)
    body.xy[EYES] = body.xy[EYES[::-1]]
    assert framing_on_body(body.xy, body.width) == pytest.approx(plain)
    assert plain.angle == 0


def test_each_signal_answers_only_to_its_own_movement():
    def changed(points, by):
        shape = face_shape()
        shape[points] += by
        before, after = signals_of(face_shape()), signals_of(shape)
        return {name: after[name] - before[name] for name in after if after[name] != before[name]}

    assert changed(LEFT_LIDS[0], (0, 8.2, 0)) == pytest.approx({"left_eye_closure": 1})
    assert changed(LEFT_BROW[1:], (0, -9, 0)) == pytest.approx({"left_brow_raise": 0.5})
    assert changed([21, 22], [(3, 3, 0), (-3, 3, 0)]) == pytest.approx({"frown": 0.5})
    assert changed([65, 66, 67], (0, 10, 0)) == pytest.approx({"mouth_opening": 0.25})
    assert changed([54], (5, 0, 0)) == pytest.approx({"mouth_width": 0.1})


def test_signals_keep_with_size_and_exchange_in_a_mirror():
    shape = face_shape() + np.random.default_rng(0).normal(0, 1, (68, 3))
    assert expression_of(3 * shape + 40) == pytest.approx(expression_of(shape))
    mirrored = shape[list(FACE_MIRROR)] * (-1, 1, 1)
    assert expression_of(mirrored) == pytest.approx(expression_of(shape)[MIRRORED_SIGNALS])


def test_a_crops_roll_is_added_to_the_rotation_that_the_network_gives():
    model = FrontalFace(rotation=from_angles(0, 20, 0))
    face = FaceReader(model).search(PICTURE, Framing(160, 120, 60, math.radians(30)))
    assert to_angles(face.rotation) == pytest.approx((0, 20, 30), abs=1e-3)
    assert math.degrees(framing_of_points(face.points).angle) == pytest.approx(30, abs=1e-3)


def test_a_search_cancels_the_networks_bias_to_one_side():
    model = FrontalFace(rotation=from_angles(6, 0, 0), signals=(0.4, 0, 0, 0, 0, 0, 0))
    face = FaceReader(model).search(PICTURE, Framing(160, 120, 60))
    assert angle_between(face.rotation, np.eye(3)) < 1e-3
    assert face.signals[:2] == pytest.approx((0.2, 0.2))


def test_a_still_face_needs_the_network_only_for_its_first_frame():
    part, memory = part_with(model := FrontalFace()), {}
    first = part.estimate(PICTURE, body_at(160, 120), memory)
    crops = model.crops
    again = part.estimate(PICTURE, body_at(160, 120), memory)
    assert model.crops == crops > 0
    assert all(np.array_equal(a.values, b.values) for a, b in zip(first, again, strict=True))


def test_no_face_is_given_that_is_absent_small_or_without_a_nose():
    assert len(part_with(FrontalFace()).estimate(PICTURE, body_at(160, 120), {})) == 3
    assert part_with(FrontalFace(presence=0.3)).estimate(PICTURE, body_at(160, 120), {}) == []
    small = body_at(160, 120)
    small = small._replace(xy=small.xy / 5, width=small.width / 5)
    assert part_with(FrontalFace()).estimate(PICTURE, small, {}) == []
    assert part_with(FrontalFace()).estimate(PICTURE, body_at(np.nan, np.nan), {}) == []


def test_a_face_that_its_body_has_left_is_searched_for_again():
    part, memory = part_with(FrontalFace()), {}
    part.estimate(PICTURE, body_at(80, 120), memory)
    points, _, _ = part.estimate(PICTURE, body_at(240, 120), memory)
    assert points.values[:, 0].mean() == pytest.approx(240, abs=1)


def test_in_mirrored_footage_the_sides_are_the_persons_own():
    plain, mirrored = (
        part_with(FrontalFace(), flag).estimate(PICTURE, body_at(160, 120), {})[0].values
        for flag in (False, True)
    )
    assert plain[45, 0] > plain[36, 0]
    assert mirrored == pytest.approx(plain[list(FACE_MIRROR)])


@pytest.mark.parametrize(
    ("uncovered", "empty"),
    [
        ((0.1, 0.9), ["left_eye_closure", "right_eye_closure"]),
        ((0.9, 0.1), ["mouth_opening", "mouth_width"]),
    ],
)
def test_covered_eyes_or_a_covered_mouth_have_no_signals(uncovered, empty):
    face = FaceReader(FrontalFace(uncovered=uncovered)).search(PICTURE, Framing(160, 120, 60))
    assert np.array(EXPRESSION.labels)[np.isnan(face.signals)].tolist() == empty


def test_smoothing_leaves_covered_signals_empty_and_smooths_the_others():
    values = np.random.default_rng(0).normal(0.4, 0.005, (60, 7)).astype(np.float32)
    values[:, 0] = values[20:40, 5] = values[30] = values[50] = np.nan
    series = Series.measured(EXPRESSION, values, np.where(np.isnan(values[:, 2]), np.nan, 0.9))
    smooth_series(np.arange(60) / 30, series)
    assert np.flatnonzero(series.filled).tolist() == [30, 50]
    assert np.isnan(values).sum(axis=0).tolist() == [60, 0, 0, 0, 0, 20, 0]
    assert values[:, 2].std() < 0.003
    assert np.nanmax(np.abs(values - 0.4)) < 0.015


def test_a_doubtful_face_is_followed_but_not_found():
    sure = FaceReader(FrontalFace()).search(PICTURE, Framing(160, 120, 60))
    doubtful = FaceReader(FrontalFace(presence=0.6))
    brighter = Picture.from_rgb(np.full((240, 320, 3), 200, np.uint8))
    assert not doubtful.search(brighter, Framing(160, 120, 60)).is_seen
    assert doubtful.follow(brighter, sure).is_seen
