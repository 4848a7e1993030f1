import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinesic.sharing.covers import Covers, Heads, are_covered

RATE, RADIUS = 25, 20
RIM = np.column_stack([np.cos(np.arange(12)), np.sin(np.arange(12))])


def heads(frames, place=lambda time: (100, 80)):
    time = np.array(frames) / RATE
    return Heads(time, np.array([(*place(own), RADIUS) for own in time], float))


def hides(covers, time, centre, radius=RADIUS):
    return are_covered(np.add(centre, radius * RIM), covers.at(time)).all()


def test_nothing_found_covers_nothing():
    assert Covers([Heads(np.zeros(0), np.zeros((0, 3)))]).at(1.0) == []


def test_a_cover_begins_before_a_head_is_found_and_ends_after_it():
    covers = Covers([heads(range(100, 200))])
    assert all(hides(covers, time, (100, 80)) for time in np.arange(2.5, 9.45, 0.04))
    assert covers.at(2.4) == covers.at(9.6) == []


def test_a_head_that_is_found_throughout_gets_a_close_cover():
    covers = Covers([heads(range(100))])
    assert not are_covered((100, 80) + 1.2 * RADIUS * RIM, covers.at(2.0)).any()


@pytest.mark.parametrize(("lost_seconds", "is_bridged"), [(4, True), (9, True), (12, False)])
def test_a_head_that_comes_back_to_its_place_stays_covered(lost_seconds, is_bridged):
    back = 25 + lost_seconds * RATE
    covers = Covers([heads([*range(25), back])])
    assert hides(covers, 1 + lost_seconds / 2, (100, 80)) == is_bridged


def test_two_stray_finds_are_not_bridged():
    assert Covers([heads([0, 100])]).at(2.0) == []


def test_a_walker_is_covered_both_where_they_were_lost_and_where_they_were_heading():
    covers = Covers([heads(range(50, 100), lambda time: (150 * time, 80))])
    for time in (1.0, 1.5, 4.5, 5.2):
        assert hides(covers, time, (150 * time, 80))
    assert hides(covers, 5.2, (150 * 99 / RATE, 80))


def test_somebody_new_nearby_does_not_take_the_cover_of_somebody_lost():
    lost, new = heads(range(50)), heads(range(50, 100), lambda _: (135, 80))
    covers = Covers([Heads(*map(np.concatenate, zip(lost, new, strict=True)))])
    assert hides(covers, 3.0, (100, 80))


@given(st.integers(0, 2**32 - 1))
def test_every_find_is_covered_whatever_else_is_found(seed):
    rng = np.random.default_rng(seed)
    found = Heads(rng.integers(0, 60, 12) / 10, rng.uniform((0, 0, 5), (60, 60, 40), (12, 3)))
    covers = Covers([found])
    for time, (x, y, radius) in zip(*found, strict=True):
        assert hides(covers, time, (x, y), radius)
