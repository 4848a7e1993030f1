"""Who gets which number, on sightings that are written down and not estimated."""

import numpy as np
import pytest

from kinesic import KinesicError
from kinesic.results.base import Timeline
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import Estimates
from kinesic.tracking.options import Options
from kinesic.tracking.people import NOBODY, number_people

RATE = 10


def numbers(tracklets, cuts=(), **options):
    """Each tracklet is start, end, x, size and look. Gives the number of each."""
    time = np.arange(max(end for _, end, *_ in tracklets) * RATE) / RATE
    frames = [np.arange(round(start * RATE), round(end * RATE)) for start, end, *_ in tracklets]
    tracklet = np.repeat(np.arange(len(frames)), list(map(len, frames)))
    boxes = np.array([(x, 100.0, size) for _, _, x, size, _ in tracklets])[tracklet]
    ones = np.ones(len(boxes))
    sightings = Sightings(
        Timeline(np.arange(len(time)), time, np.searchsorted(cuts, time, "right")),
        np.concatenate(frames),
        tracklet,
        Estimates(ones, boxes, ones, ones),
        [np.array([3.0 * look]) for *_, look in tracklets],
        [],
    )
    person = number_people(sightings, Options(**options), 0 * ones)
    return [person[tracklet == at].max() for at in range(len(frames))]


def test_company_stays_and_a_passer_by_is_left_out():
    cast = [(0, 20, 100, 60, 0), (0, 20, 400, 50, 1), (5, 8, 700, 90, 2)]
    assert numbers(cast) == [0, 1, NOBODY]
    assert numbers(cast, people="all") == [0, 1, 2]
    assert numbers(cast, person=2) == [NOBODY, NOBODY, 2]
    with pytest.raises(KinesicError, match="no person 3"):
        numbers(cast, person=3)


def test_lookalikes_keep_their_numbers_across_chunks():
    cast = [(0, 4, 100, 60, 0), (0, 4, 220, 58, 0), (4, 8, 222, 58, 0), (4, 8, 98, 60, 0)]
    assert numbers(cast) == [0, 1, 1, 0]


def test_a_small_interpreter_leads_through_cuts_to_larger_people():
    interpreter = [(start, start + 4, 600, 40, 0) for start in (0, 4, 8)]
    footage = [(start, start + 4, 200, 120, 1 + start) for start in (0, 4, 8)]
    assert numbers(interpreter + footage, cuts=[4, 8]) == [0, 0, 0, NOBODY, NOBODY, NOBODY]


def test_the_speaker_after_a_cut_is_the_main_person():
    assert numbers([(0, 9, 100, 60, 0), (9, 10, 400, 90, 1)], cuts=[9]) == [0, 0]


def test_a_passer_by_does_not_stand_in_for_the_main_person():
    cast = [(0, 5, 100, 60, 0), (8, 9, 400, 60, 1), (12, 20, 300, 60, 0)]
    assert numbers(cast) == [0, NOBODY, 0]


def test_a_flicker_is_nobody():
    assert numbers([(0, 5, 100, 60, 0), (2, 2.2, 400, 60, 1)], people="all") == [0, NOBODY]
