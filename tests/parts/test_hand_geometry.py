"""The hands part's reasoning, on hands whose points are known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinesic.core.channels import BODY
from kinesic.core.hand import BASE, HANDS, KNUCKLES
from kinesic.core.series import Series
from kinesic.core.skeleton import WRISTS
from kinesic.core.warp import transform_points
from kinesic.datasets.landmarks import LabelledLandmarks
from kinesic.evaluate.hand_score import score_hands
from kinesic.parts.hands.arms import Arm
from kinesic.parts.hands.choose import best_pair, candidate_of, is_settled
from kinesic.parts.hands.framing import framing_at_wrist, framing_of_points
from kinesic.parts.hands.mend import mend_wrists
from kinesic.parts.landmarks import LandmarkCrop, Landmarks
from kinesic.synth.hand_rig import Handshape, hand_points

CROP, SIZE, WIDTH = LandmarkCrop(128, 1.6), (640, 480), 100.0
OPEN = hand_points(Handshape()) / 4
"""About 45 pixels long, with its base at the origin."""


def found_at(x, y, presence=0.999, is_right=0.99, points=OPEN):
    points = np.add(points, (x, y, 0))
    framing = framing_of_points(points[:, :2], False)
    outputs = {"is_right": is_right, "confidence": np.full(21, 0.95)}
    return Landmarks(points, presence, outputs, framing, framing, np.zeros(0))


def arm(side="right", wrist=(300, 200), nose=(350, 90)):
    shoulder, elbow = np.array([300.0, 150]), np.array([300.0, 260])
    return Arm(
        side, shoulder, elbow, np.array(wrist, float), 0.99, np.array(nose), WIDTH, side == "left"
    )


@given(st.floats(-math.pi, math.pi), st.floats(0.2, 9), st.booleans())
def test_the_network_sees_any_hand_upright_centred_and_of_one_size(angle, zoom, flip):
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    xy = OPEN[:, :2] @ ((cos, sin), (-sin, cos)) + (310, 40)
    seen = transform_points(np.linalg.inv(CROP.view(framing_of_points(xy, flip))), xy)
    across, down = seen[KNUCKLES].mean(axis=0) - seen[BASE]
    assert (abs(across) < 1e-6, down < 0) == (True, True)
    np.testing.assert_allclose((seen.min(axis=0) + seen.max(axis=0)) / 2, 63.5, atol=1e-6)
    assert np.ptp(seen, axis=0).max() == pytest.approx(80)
    assert (seen[4, 0] > seen[20, 0]) == ((OPEN[4, 0] > OPEN[20, 0]) != flip)


def test_a_hand_is_expected_beyond_its_wrist_or_at_it_without_an_elbow():
    wrist = np.array([200.0, 100])
    sideways = framing_at_wrist(wrist, np.array([120.0, 100]), WIDTH, False)
    assert sideways[:4] == pytest.approx((220, 100, 60, math.pi / 2))
    assert framing_at_wrist(wrist, np.full(2, np.nan), WIDTH, False)[:4] == (200, 100, 60, 0)


@pytest.mark.parametrize(
    ("hand", "wrist", "is_taken"),
    [
        (found_at(300, 200), (300, 200), True),
        (found_at(300, 200, is_right=0.01), (300, 200), True),
        (found_at(300, 200, presence=0.05), (300, 200), False),
        (found_at(300, 200, points=OPEN / 20), (300, 200), False),
        (found_at(300, 3), (300, 3), False),
        (found_at(380, 220), (np.nan, np.nan), True),
        (found_at(380, 220, is_right=0.01), (np.nan, np.nan), False),
        (found_at(380, 220, presence=0.8), (300, 200), False),
        (found_at(600, 220), (np.nan, np.nan), False),
    ],
)
def test_a_hand_needs_more_evidence_the_less_the_body_speaks_for_it(hand, wrist, is_taken):
    assert (candidate_of(hand, arm(wrist=wrist), SIZE, followed=False) is not None) == is_taken


@pytest.mark.parametrize(
    ("presence", "followed", "is_taken"),
    [(0.2, False, False), (0.2, True, True), (0.99, False, True)],
)
def test_a_new_hand_on_the_face_must_look_much_like_one(presence, followed, is_taken):
    hand = found_at(300, 200, presence, is_right=0.1)
    assert candidate_of(hand, arm(), SIZE, followed) is not None
    on_face = arm(nose=hand.fitted[:2])
    assert (candidate_of(hand, on_face, SIZE, followed) is not None) == is_taken


def test_a_followed_find_gives_way_to_a_hand_at_a_sure_wrist():
    in_the_hair = candidate_of(found_at(290, 140, presence=0.995), arm(), SIZE, followed=True)
    at_the_wrist = candidate_of(found_at(300, 200, presence=0.6), arm(), SIZE, followed=False)
    assert not is_settled(in_the_hair)
    assert best_pair({"left": [], "right": [in_the_hair, at_the_wrist]})["right"] is at_the_wrist


@pytest.mark.parametrize(("apart", "sides"), [(2, ["right"]), (22, ["left", "right"])])
def test_left_and_right_never_share_one_hand_but_may_overlap(apart, sides):
    # Seen as a left hand, the same fingers come in the opposite order.
    order = [0, *np.arange(1, 21).reshape(5, 4)[::-1].ravel()]
    as_left = found_at(300 + apart, 200, is_right=0.2, points=OPEN[order])
    candidates = {
        "left": [candidate_of(as_left, arm("left", (305, 200)), SIZE, False)],
        "right": [candidate_of(found_at(300, 200), arm(), SIZE, False)],
    }
    assert list(best_pair(candidates)) == sides


def test_a_sure_hand_mends_a_wrong_or_empty_wrist_and_nothing_else():
    joints, left, right = (Series.empty(channel, 6) for channel in (BODY, *HANDS.values()))
    right.values[:5], right.confidence[:5] = np.add(OPEN, (300, 200, 0)), 0.9
    right.confidence[3] = 0.4
    before = [(303, 200), (360, 200), (np.nan, np.nan), (360, 200), (360, 200), (360, 200)]
    joints.values[:, WRISTS[1]] = before
    joints.confidence[:, WRISTS[1]] = 0.8, 0.8, np.nan, 0.8, 1.0, 0.8
    mend_wrists(joints, [left, right])
    assert joints.values[:, WRISTS[1], 0].tolist() == [303, 300, 300, 360, 360, 360]
    np.testing.assert_allclose(joints.confidence[:, WRISTS[1]], [0.8, 0.9, 0.9, 0.8, 1, 0.8])
    assert np.isnan(np.delete(joints.values, WRISTS[1], axis=1)).all()


def test_scores_are_in_hand_sizes_and_an_empty_or_other_hand_is_wrong(tmp_path):
    size = np.ptp(OPEN[:, :2], axis=0).max()
    hands = [LabelledLandmarks(tmp_path / f"{n}", "", OPEN, {"side": "Right"}) for n in range(4)]
    exact = np.column_stack([OPEN[:, :2], np.ones(21)])[None]
    off, nobody = np.add(exact, (0.15 * size, 0, 0)), exact[:0]
    pairs = (
        (nobody, np.vstack([exact + 99, exact])),
        (exact, off),
        (exact, nobody),
        (nobody, nobody),
    )
    score = score_hands(hands, [{"left": left, "right": right} for left, right in pairs])
    assert (score.accuracy(0.1), score.accuracy(0.2), score.empty()) == (25, 50, 50)
