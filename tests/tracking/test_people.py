"""Who gets which number, on sightings that are written down and not estimated."""

import numpy as np
import pytest

from kinesic import KinesicError
from kinesic.results.timeline import Timeline
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import Estimates
from kinesic.tracking.options import Options
from kinesic.tracking.people import NOBODY, Cues, number_people
from kinesic.tracking.region import Region

RATE = 10


def numbers(tracklets, cuts=(), photos=(), doubtful=(), **options):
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
        size=(800, 400),
    )
    cues = Cues(0 * ones, ~np.isin(tracklet, doubtful), lambda rows: tracklet[rows[0]] in photos)
    person = number_people(sightings, Options(**options), cues)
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


def test_a_track_that_never_convinces_is_nobody():
    cast = [(0, 8, 100, 60, 0), (0, 8, 400, 90, 1)]
    assert numbers(cast, doubtful=[1], people="all") == [0, NOBODY]


def test_a_doubtful_stretch_counts_if_the_rest_of_its_track_convinces():
    assert numbers([(0, 4, 100, 60, 0), (4, 8, 100, 60, 0)], doubtful=[1]) == [0, 0]


def test_a_photo_is_no_company_and_leads_only_where_nobody_else_is():
    person, photo = (0, 8, 100, 60, 0), (0, 12, 400, 120, 1)
    assert numbers([person, photo], photos=[1]) == [0, NOBODY]
    assert numbers([person, photo], photos=[1], people="all") == [0, 1]
    assert numbers([photo], photos=[0]) == [0]
    assert numbers([person, photo], photos=[0, 1]) == [1, 0]


def test_a_regions_occupant_is_person_0_beside_a_larger_presenter():
    presenter, first, relief = (0, 20, 300, 120, 0), (0, 9, 700, 40, 1), (11, 20, 690, 42, 2)
    assert numbers([presenter, first, relief])[0] == 0
    assert numbers([presenter, first, relief], region=Region(0.75, 0, 1, 1)) == [1, 0, 0]
    assert numbers([presenter], region=Region(600, 0, 800, 400)) == [1]


def test_after_a_crossing_appearance_says_who_is_who():
    before = [(0, 4, 300, 60, 0), (0, 4, 320, 60, 1)]
    after = [(4, 8, 302, 60, 1), (4, 8, 318, 60, 0)]
    first, second, *later = numbers(before + after)
    assert later == [second, first]
