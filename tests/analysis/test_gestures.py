import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sittings import CHEST, CLASPED, FACE, HANGING, LAP, OUT_LOW, TABLE, sitting
from support.tables import event_table, frame_table
from support.tracks import bodies, performed

from kinesic.analysis import event_table as event_module
from kinesic.analysis import frame_table as frame_module
from kinesic.analysis import motion as motion_module
from kinesic.analysis.measures import events_of, tiers_of
from kinesic.analysis.motion import Motion
from kinesic.synth.performance import Performance

RESTS = {"hanging": HANGING, "lap": LAP, "table": TABLE, "clasped": CLASPED}


def units(tracks):
    return [event for event in events_of(Motion(tracks, 0)) if event.tier == "gestures"]


def assert_units(tracks, expected, within=0.09):
    found = np.reshape([(unit.start, unit.end) for unit in units(tracks)], (-1, 2))
    np.testing.assert_allclose(found, np.reshape(expected, (-1, 2)), atol=within)


@pytest.mark.parametrize("noise", [0, 0.008])
@pytest.mark.parametrize("rest", RESTS.values(), ids=RESTS)
def test_a_unit_joins_all_from_leaving_rest_to_returning(rest, noise):
    script = [
        (rest, 2),
        (CHEST, 1),
        (FACE, 0.3),
        (rest, 1),
        (FACE, 2),
        (rest, 0.6),
        (CHEST, 0),
        (rest, 2),
    ]
    assert_units(sitting(script, noise=noise), [(2, 4.8), (5.8, 8.8), (9.4, 10.4)])


@pytest.mark.parametrize("seconds", [0.5, 3])
@pytest.mark.parametrize("rest", RESTS.values(), ids=RESTS)
def test_a_palm_held_out_low_is_a_hold(rest, seconds):
    tracks = sitting([(rest, 2), (OUT_LOW, seconds), (rest, 2)])
    assert_units(tracks, [(2, 3 + seconds)])
    assert event_table(tracks).query("tier == 'right_hand'").label.tolist() == [
        "movement",
        "hold",
        "movement",
    ]


def test_the_same_hold_again_and_again_does_not_become_a_rest():
    assert len(units(sitting([(LAP, 1), *[((0.4, 0.7), 2.5), (LAP, 1)] * 12]))) == 12


def test_a_new_resting_place_is_learnt_and_going_there_is_no_gesture():
    script = [*[(LAP, 2), (FACE, 0.5)] * 2, (LAP, 2), *[(TABLE, 2), (FACE, 0.5)] * 2, (TABLE, 2)]
    assert_units(sitting(script), [(2, 3.5), (5.5, 7), (11.5, 13), (15, 16.5)])


def test_a_hand_that_stays_at_the_chin_rests_there():
    assert_units(sitting([(LAP, 3), (FACE, 20), (OUT_LOW, 0.5), (FACE, 3)]), [(23.5, 25)])


def test_a_rest_out_of_the_picture_parts_the_units_but_a_moments_loss_does_not():
    tracks = sitting([(LAP, 2), (FACE, 2), (LAP, 0.5), (CHEST, 1), (LAP, 2)], bottom=1.0)
    tracks.series["body"].values[80:100, 8] = np.nan
    assert_units(tracks, [(2.2, 4.8), (5.72, 7.28)])


def test_fidgeting_is_no_gesture_and_does_not_lengthen_one():
    near = np.add(LAP, (0.15, 0))
    assert_units(
        sitting([(LAP, 2), (near, 0.5), (LAP, 1), (FACE, 1), (near, 0), (LAP, 2)]), [(4.5, 6.5)]
    )


def test_a_unit_says_its_hand_its_peak_and_how_sure_it_is():
    right = [(LAP, 1), (CHEST, 0.5), (LAP, 4.5), (CHEST, 1), (LAP, 2), (FACE, 1)]
    left = [(LAP, 4), (FACE, 0.2), (CHEST, 0), (LAP, 2), (FACE, 1), (LAP, 9)]
    found = units(sitting(right, left))
    assert [unit.hand for unit in found] == ["right", "left", "both", "right"]
    assert [unit.peak_time for unit in found[1::2]] == pytest.approx([4.25, 11.25], abs=0.04)
    assert (found[2].start, found[2].end) == pytest.approx((7, 9.7), abs=0.09)
    assert [unit.confidence for unit in found] == pytest.approx([0.875] * 3 + [0.4375])


PLACES = st.sampled_from([HANGING, LAP, TABLE, CHEST, FACE, OUT_LOW])
SCRIPTS = st.lists(st.tuples(PLACES, st.sampled_from([0.08, 0.4, 2.0])), min_size=1, max_size=5)


@pytest.mark.slow
@settings(max_examples=25, deadline=None)
@given(SCRIPTS, SCRIPTS, st.integers(0, 99), st.sampled_from([1.0, np.inf]))
def test_events_of_a_tier_never_overlap_and_each_has_a_confidence(right, left, seed, bottom):
    whole, rng = sitting(right, left, noise=0.005, bottom=bottom), np.random.default_rng(seed)
    xy, count = whole.xy[:, 0], len(whole.time)
    xy[rng.random((count, 11)) < 0.03] = xy[rng.random(count) < 0.03] = np.nan
    tracks = bodies(whole.time, xy, shot=np.cumsum(rng.random(count) < 0.01))
    table = event_table(tracks)
    assert set(table.tier) <= set(tiers_of(Motion(tracks, 0)))
    assert table.confidence.between(0, 1).all()
    assert (table.peak_time.isna() | table.peak_time.between(table.start, table.end)).all()
    assert table.query("tier == 'gestures'").peak_time.notna().all()
    for _, own in table.groupby("tier"):
        assert (own.start.to_numpy()[1:] >= own.end.to_numpy()[:-1]).all()


@pytest.mark.slow
def test_working_by_blocks_changes_no_measure(monkeypatch):
    exact = performed(Performance(1, 70), 25)
    xy = np.random.default_rng(0).normal(exact.xy[:, 0], 0.1)
    xy[590:610, 7] = np.nan
    tracks = bodies(exact.time, xy, xy[::-1])
    whole = frame_table(tracks), event_table(tracks)
    monkeypatch.setattr(motion_module, "_BLOCK_FRAMES", 600)
    monkeypatch.setattr(frame_module, "_BLOCK_FRAMES", 700)
    monkeypatch.setattr(event_module, "_BATCH_FRAMES", 2000)
    for expected, found in zip(whole, (frame_table(tracks), event_table(tracks)), strict=True):
        numbers = expected.select_dtypes("number").columns
        np.testing.assert_allclose(found[numbers], expected[numbers], atol=1e-3)
        assert found.drop(columns=numbers).equals(expected.drop(columns=numbers))


def test_unclasping_the_hands_before_and_clasping_them_after_are_no_part_of_it():
    low, beside = (0.1, 1.3), (0.6, 1.35)
    script = [(low, 1), (beside, -0.05), (FACE, 1), (beside, -0.05), (low, 1)]
    assert_units(sitting(script), [(1.47, 3.43)])


def test_a_low_gesture_that_never_rises_is_one():
    assert_units(sitting([(LAP, 2), ((0.8, 1.3), 1), (LAP, 2)]), [(2, 4)])
