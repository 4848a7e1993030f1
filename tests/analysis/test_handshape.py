"""Hands whose angles are known, from the rig."""

from dataclasses import replace

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.signals import assert_events, plateau, signing, with_channel
from support.tracks import bodies, standing

from kinesic.analysis.contact import ContactThresholds, contact_columns, contact_events
from kinesic.analysis.handshape import handshape_columns, orientation_of, shape_of
from kinesic.analysis.handshape_changes import HandshapeThresholds, handshape_events
from kinesic.analysis.motion import Motion
from kinesic.core.hand import HANDS, TIPS
from kinesic.core.rotation import from_angles
from kinesic.core.skeleton import EYES, NOSE
from kinesic.synth.hand_rig import HANDSHAPES, facing, hand_points, handshape

TIME = np.arange(200) / 25
SHAPES = [handshape(name) for name in HANDSHAPES]
FLEXION = np.array([shape.flexion[1:].sum(axis=1) for shape in SHAPES])
ANGLE = st.floats(-180, 180)


def table(columns, tracks):
    motion = Motion(tracks, 0)
    return pandas.DataFrame({each.name: motion.spread(each.values) for each in columns(motion)})


@pytest.mark.parametrize("side", HANDS)
def test_known_angles_come_back(side):
    points = np.array([hand_points(shape, side) for shape in SHAPES])
    thumb, *fingers, spread, gap = shape_of(points, side == "right").T
    np.testing.assert_allclose(np.transpose(fingers), FLEXION, atol=2.5)
    np.testing.assert_allclose(thumb, [abs(s.flexion[0, 1:].sum()) for s in SHAPES], atol=0.1)
    are_straight = (FLEXION[:, [0, -1]] == 0).all(axis=1)
    spreads = np.array([shape.spread[1] - shape.spread[-1] for shape in SHAPES])
    np.testing.assert_allclose(spread[are_straight], spreads[are_straight], atol=3.5)
    assert gap[HANDSHAPES.index("pinch")] < 0.15 < 1.2 < gap[HANDSHAPES.index("l")]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(SHAPES), st.tuples(ANGLE, ANGLE, ANGLE), st.floats(0.1, 10), st.booleans())
def test_size_place_turn_and_side_change_no_shape(shape, angles, size, is_right):
    rotation = from_angles(*angles)
    points = size * hand_points(shape, "right" if is_right else "left", rotation)[None] + 300
    expected = shape_of(hand_points(shape)[None], True)
    np.testing.assert_allclose(shape_of(points, is_right), expected, atol=0.01)
    palm_and_fingers = -rotation.T[[2, 1]]
    np.testing.assert_allclose(orientation_of(points, is_right)[0], palm_and_fingers, atol=0.1)


def test_noise_in_depth_neither_bends_a_straight_finger_nor_opens_a_fist():
    rng = np.random.default_rng(0)
    for name, flexion in (("flat", 0), ("fist", 245)):
        points = rng.normal(hand_points(handshape(name)), (2, 2, 6), (500, 21, 3))
        fingers = shape_of(points, True)[:, 1:5]
        assert fingers.mean() == pytest.approx(flexion, abs=4)
        assert np.abs(fingers - flexion).max() < 180


def test_a_last_bone_that_has_shrunk_does_not_decide():
    points = np.tile(hand_points(handshape("c")), (200, 1, 1))
    tips = np.array(TIPS[1:])
    points[:, tips - 1] = np.random.default_rng(0).normal(points[:, tips], 2)
    np.testing.assert_allclose(shape_of(points, True)[:, 1:5], 95, atol=30)


def mirror_image(tracks):
    """As `--mirrored` tracks it: everything keeps its name."""
    flipped = [series.copy() for series in tracks.series.values()]
    for series in flipped:
        series.values[..., 0] = 639 - series.values[..., 0]
    return tracks.with_series(flipped)


@pytest.mark.parametrize(("name", "has_eyes"), [("flat", True), ("c", True), ("c", False)])
def test_directions_are_the_signers_own_also_in_a_mirror(name, has_eyes):
    # Facing the camera, her own left is the picture's right.
    right = hand_points(handshape(name), "right", facing(palm=(1, 0, 0), fingers=(0, 0, -1)))
    left = hand_points(handshape(name), "left", facing(palm=(0, 0, 1), fingers=(0, -1, 0)))
    tracks = signing(TIME[:5], left, right)
    if not has_eyes:
        tracks.series["body"].values[:, EYES] = np.nan
    plain, mirrored = (table(handshape_columns, t) for t in (tracks, mirror_image(tracks)))
    assert plain.filter(like="direction").iloc[0].tolist() == ["back", "up", "left", "forward"]
    pandas.testing.assert_frame_equal(plain, mirrored, atol=0.05)


def test_hands_that_are_unseen_filled_in_or_without_depth_have_no_shape():
    points = np.tile(hand_points(handshape("v")), (5, 1, 1)) + np.arange(5)[:, None, None]
    points[1], points[3, :, 2] = np.nan, 0
    tracks = signing(TIME[:5], right=points)
    tracks.series["right_hand"].filled[2] = True
    shapes = table(handshape_columns, tracks)
    assert shapes.right_ring_flexion.notna().tolist() == [True, False, False, False, True]
    assert shapes.right_palm_direction.tolist() == ["forward", "", "", "", "forward"]
    flat = replace(HANDS["right"], axes="xy")
    tracks = with_channel(bodies(TIME[:5], standing(5)), flat, points[..., :2])
    assert handshape_columns(Motion(tracks, 0)) == []


@pytest.mark.parametrize("rate", [25, 60])
@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ("spread", "fist", ("closing", "opening")),
        ("baby_o", "l", ("opening", "closing")),
        ("point", "i", ("change", "change")),
        ("flat", "spread", ("change", "change")),
    ],
)
def test_changes_of_handshape_but_not_of_orientation(rate, first, second, labels):
    time, a, b = np.arange(5 * rate) / rate, handshape(first), handshape(second)
    turns = [from_angles(yaw, 20, yaw / 2) for yaw in 120 * plateau(time, 3.5, 4.2, 0.3)]
    shares = plateau(time, 1, 2.5, 0.3)
    points = [hand_points(a.towards(b, s), "right", r) for s, r in zip(shares, turns, strict=True)]
    tracks = signing(time, right=np.random.default_rng(0).normal(points, (0.3, 0.3, 0.6)))
    spans = (0.85, 1.15), (2.35, 2.65)
    expected = [
        ("right_handshape", label, *span) for label, span in zip(labels, spans, strict=True)
    ]
    events = assert_events(handshape_events, HandshapeThresholds(), tracks, expected)
    np.testing.assert_allclose([event.peak_time for event in events], (1, 2.5), atol=0.07)


def test_an_unsure_hand_must_change_further():
    flat, bent = handshape("flat"), handshape("bent")
    tracks = signing(TIME, right=[hand_points(flat.towards(bent, s)) for s in plateau(TIME, 1, 99)])
    for confidence, expected in ((1, [("right_handshape", "closing", 0.9, 1.1)]), (0.6, [])):
        tracks.series["right_hand"].confidence[:] = confidence
        assert_events(handshape_events, HandshapeThresholds(), tracks, expected)


@pytest.mark.parametrize("zoom", [1, 4])
def test_a_fingertip_at_the_face_and_in_the_other_palm(zoom):
    left, right = (hand_points(handshape(n), s) for n, s in (("flat", "left"), ("point", "right")))
    tracks = signing(TIME, left, right)
    body, left, right = (series.values for series in tracks.series.values())
    chin, palm = body[0, NOSE] + (0, 22), left[0, [0, 9], :2].mean(axis=0)
    for target, start, end in ((chin, 1, 2), (palm, 4, 5), (chin, 6.98, 7.02)):
        share = (start <= TIME) * (end > TIME)
        right[..., :2] += share[:, None, None] * (target - right[0, TIPS[1], :2])
    body[30:45, [NOSE, *EYES]] = np.nan
    for points in (body, left, right):
        points *= zoom
    expected = [("right_at_face", "at face", 1, 2), ("hands_together", "together", 4, 5)]
    events = assert_events(contact_events, ContactThresholds(), tracks, expected, within=0.001)
    assert [event.hand for event in events] == ["right", "both"]
    distances = table(contact_columns, tracks)
    assert distances.right_face_distance[35] == 0
    assert distances.hands_distance[110] < 0.05 < 0.5 < distances.hands_distance[0]
