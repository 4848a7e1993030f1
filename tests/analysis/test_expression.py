from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.signals import assert_events, expressive, plateau
from support.tracks import heads

from kinesic.analysis.attention import eyes_of
from kinesic.analysis.expression import ExpressionThresholds, expression_events, expression_tiers
from kinesic.analysis.motion import Motion
from kinesic.core.face import EXPRESSION

TIME, DEFAULTS = np.arange(500) / 25, ExpressionThresholds()


def check(tracks, expected):
    return assert_events(expression_events, DEFAULTS, tracks, expected)


@pytest.mark.parametrize("neutral", [0, 0.35])
def test_events_count_from_each_persons_own_neutral_face(neutral):
    def signal(*spans, height=0.5):
        return neutral + height * sum(plateau(TIME, *span) for span in spans)

    tracks = expressive(
        TIME,
        eyes=signal((1, 1.2), (2, 3.5), height=1 - neutral),
        brows=signal((4, 6)),
        frown=signal((7, 8)),
        mouth_opening=signal((9, 10)),
        mouth_width=0.3 + 0.3 * plateau(TIME, 11, 12) + signal((13, 14), height=-0.3),
    )
    expected = [
        ("blinks", "blink", 1, 1.2),
        ("blinks", "long closure", 2, 3.5),
        ("brows", "raise", 4, 6),
        ("brows", "frown", 7, 8),
        ("mouth", "open", 9, 10),
        ("mouth", "spread", 11, 12),
        ("mouth", "rounded", 13, 14),
    ]
    check(tracks, expected)


def test_brows_that_are_often_raised_do_not_frown_in_between():
    raised = plateau(TIME, 2, 9)
    tracks = expressive(TIME, brows=0.3 + 0.4 * raised, frown=0.3 - 0.3 * raised)
    check(tracks, [("brows", "raise", 2, 9)])


def test_a_blink_neither_raises_the_brows_nor_splits_a_raise():
    eyes = plateau(TIME, 1, 1.3) + plateau(TIME, 5, 5.3)
    tracks = expressive(TIME, eyes=eyes, brows=0.3 + 0.2 * eyes + 0.4 * plateau(TIME, 4, 6))
    expected = [("blinks", "blink", 1, 1.3), ("brows", "raise", 4, 6), ("blinks", "blink", 5, 5.3)]
    check(tracks, expected)


def test_a_squint_is_no_long_closure_but_a_blink_within_it_counts():
    eyes = 0.55 * plateau(TIME, 2, 5) + 0.45 * plateau(TIME, 3, 3.2)
    check(expressive(TIME, eyes=eyes), [("blinks", "blink", 3, 3.2)])


def test_a_wink_is_no_blink():
    check(expressive(TIME, left_eye_closure=plateau(TIME, 2, 2.3)), [])


def test_a_lost_frame_does_not_split_a_long_closure_but_a_cut_does():
    eyes = plateau(TIME, 2, 2.8)
    halves = [("blinks", "blink", 2, 2.4), ("blinks", "blink", 2.4, 2.8)]
    check(expressive(TIME, shot=1 * (TIME > 2.39), eyes=eyes), halves)
    eyes[60] = np.nan
    check(expressive(TIME, eyes=eyes), [("blinks", "long closure", 2, 2.8)])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**16))
def test_no_tier_has_overlaps(seed):
    rng = np.random.default_rng(seed)
    steps = rng.choice([0, 0.5, 1, np.nan], (7, 100), p=[0.4, 0.3, 0.28, 0.02])
    signals = np.repeat(steps, rng.multinomial(400, [0.01] * 100) + 1, axis=1)
    motion = Motion(expressive(TIME, **dict(zip(EXPRESSION.labels, signals, strict=True))), 0)
    events = expression_events(motion, DEFAULTS)
    for tier in expression_tiers(motion):
        own = [event for event in events if event.tier == tier]
        assert len(own) > 1
        assert all(first.end <= second.start for first, second in pairwise(own))


def test_perclos_is_a_share_of_the_time_in_which_the_eyes_were_seen():
    closure = np.full(len(TIME), 0.1)
    closure[np.r_[25:30, 75:80, 125:165]] = 1
    closure[TIME >= 10] = np.nan
    eyes = eyes_of(Motion(expressive(TIME, eyes=closure), 0), DEFAULTS)
    assert (eyes.blinks, eyes.long_closures) == (2, 1)
    assert (eyes.perclos, eyes.share_seen, eyes.blinks_a_minute) == pytest.approx((0.2, 0.5, 12))


def test_eyes_that_are_shut_throughout_are_not_taken_for_the_neutral_face():
    assert eyes_of(Motion(expressive(TIME, eyes=0.97), 0), DEFAULTS).perclos == 1


def test_eyes_that_were_not_measured_have_no_figures():
    for tracks in (heads(TIME, np.zeros((len(TIME), 3))), expressive(TIME, eyes=np.nan)):
        assert eyes_of(Motion(tracks, 0), DEFAULTS) is None
        assert expression_events(Motion(tracks, 0), DEFAULTS) == []
