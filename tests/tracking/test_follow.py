"""The follower, with networks whose answers are written down."""

from typing import NamedTuple

import numpy as np

from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds
from kinesic.tracking.follow import Follower


class Figure(NamedTuple):
    x: float
    colour: float = 0.0
    score: float = 0.9
    presence: float = 0.999


class Scripted(Estimator):
    """An image is a list of figures, 100 pixels wide, with the one in front first."""

    value_shape = ()
    thresholds = Thresholds(
        least_evidence=5,
        company_evidence_margin=2,
        trial_evidence_margin=2,
        least_evidence_to_stay=1,
    )

    def find(self, image):
        boxes = np.reshape([(figure.x, 0, 100.0) for figure in image], (-1, 3))
        return Detections(np.array([figure.score for figure in image]), boxes)

    def estimate(self, images, boxes):
        seen = [self._at(image, box) for image, box in zip(images, boxes, strict=True)]
        x, colour, _, presence = np.array(seen, float).T
        return Estimates(colour, np.column_stack([x, 0 * x, 100 + 0 * x]), presence, presence + 0)

    def appearance(self, image, box):
        return np.array([self._at(image, box).colour])

    def _at(self, image, box):
        return next((f for f in image if abs(f.x - box[0]) < 50), Figure(box[0], presence=0))


def follow(images, **options):
    """Searches every image. Gives the colour that each tracklet shows in each."""
    follower, colours = Follower(Scripted(), **options), []
    for image in images:
        follower.search(image, cut=False)
        colours.append({own.tracklet: own.estimates.values[0] for own in follower.follow([image])})
    return colours


def test_a_walker_in_front_does_not_carry_off_the_other_ones_track():
    colours = follow([[Figure(x, 5, score=0.8), Figure(300, 1)] for x in range(0, 600, 20)])
    assert {own[0] for own in colours if 0 in own} == {1}
    assert [own[1] for own in colours] == [5] * 30
    assert sorted(colours[-1].values()) == [1, 5]


def test_a_track_ends_when_the_finder_misses_it_and_the_pose_network_is_unsure():
    fading = Figure(0, presence=0.9)
    assert follow([[Figure(0)], [fading]])[-1]
    assert not follow([[Figure(0)], [fading._replace(score=0.1)]])[-1]
    assert follow([[Figure(0)], [Figure(0, score=0.1)]])[-1]


def test_a_doubtful_candidate_is_followed_only_on_trial_and_company_needs_more():
    doubtful = Figure(300, score=0.5, presence=0.98)
    assert follow([[doubtful]]) == [{}]
    assert follow([[doubtful]], on_trial=True) == [{0: 0}]
    assert follow([[Figure(0), doubtful]], on_trial=True) == [{0: 0}]
