"""Where a person's hand rests, as against where it is held. Lengths are in shoulder widths.

A hand rests where it hangs or is supported. A picture shows no support, so that is judged by what
follows from it: a resting hand stays long, comes back often, and is low.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kinesic.analysis.kinematics import norms
from kinesic.analysis.motion import BodyMotion, JointMotion
from kinesic.analysis.spans import Spans
from kinesic.core.skeleton import WRISTS

_CHEST, _WAIST, _LAP, _HANGING = 0.6, 1.2, 1.4, 1.45
"""Below the neck."""
_BESIDE_BODY = 0.9
"""To one side of the neck."""
_HALVING_WIDTHS = 0.3
"""A place that is this much higher, or further beside the body, is half as likely a rest."""
_NEIGHBOURS, _NEIGHBOURHOOD_SECONDS = 60, 30.0
"""A stay is compared with those that are this near, before it and after it."""
_CUT_OFF_SECONDS = 1.0
"""What a stay is taken to have lasted beyond the start or the end of its shot."""
_LEAST_SHARE = 0.1
"""Of the time, that a hand spends in a resting place at the waist."""
_NEW_PLACE_SECONDS = 1.5
_EDGE_WIDTHS, _SURELY_GONE_SECONDS = 0.35, 1.0
"""A quick wrist is lost this far from the edge that hides it."""


@dataclass(frozen=True)
class RestThresholds:
    radius_widths: float = 0.25
    """Two stays that are nearer are in one place."""
    settled_seconds: float = 5.0
    """A hand that stays this long rests there. It takes twice that if high or held out."""
    longest_unseen_seconds: float = 2.0
    """A hand that is lost in mid-air for longer is taken to have stopped gesturing."""


def out_of_sight(
    hand: JointMotion, known: np.ndarray, lowest: np.ndarray, thresholds: RestThresholds
) -> tuple[np.ndarray, np.ndarray]:
    """Where the hand has sunk below the picture or a table, and where it is long lost elsewhere.

    `lowest` is from `lowest_seen`.
    """
    motion, count = hand.body.motion, len(known)
    gaps = Spans.of_runs(~known, motion.breaks)
    before = np.where(motion.breaks[gaps.starts], gaps.starts, gaps.starts - 1)
    after = np.where(np.append(motion.breaks, True)[gaps.stops], gaps.stops - 1, gaps.stops)
    height, seconds = hand.position[:, 1], motion.seconds(gaps)
    is_low = np.fmax(height[before], height[after]) >= np.fmax(
        lowest[gaps.starts] - _EDGE_WIDTHS, _EDGE_WIDTHS
    )
    sinks = (hand.velocity[before, 1] > 0) | (hand.velocity[after, 1] < 0)
    is_below = is_low & (sinks | (seconds >= _SURELY_GONE_SECONDS))
    is_lost = ~is_below & (seconds > thresholds.longest_unseen_seconds)
    return gaps[is_below].mask(count), gaps[is_lost].mask(count)


def lowest_seen(body: BodyMotion) -> np.ndarray:
    """(frames,): about the lowest that either wrist is seen in the shot."""
    lowest = np.fmax(*(body.joint(wrist).position[:, 1] for wrist in WRISTS))
    lowest[~body.has_neck] = np.nan
    cuts = np.flatnonzero(np.diff(body.motion.shot)) + 1
    for shot in np.split(lowest, cuts):
        if len(seen := shot[np.isfinite(shot)]):
            shot[:] = np.percentile(seen, 99)
    return lowest


def is_slack(position: np.ndarray, home: np.ndarray, lift: float) -> np.ndarray:
    """Whether a hand is by the body, and not lifted above the waist or its resting place."""
    x, y = position.T
    return (np.abs(x) <= _BESIDE_BODY) & (y > np.maximum(home[:, 1], _WAIST) - lift)


def resting(
    hand: JointMotion, still: np.ndarray, below: np.ndarray, thresholds: RestThresholds
) -> np.ndarray:
    """Which of the `still` frames are rests. `below` is where the hand rests out of sight."""
    stays = _Stays(hand, still, below, thresholds.radius_widths)
    side, height = np.abs(stays.x), stays.y
    hangs = (height >= _HANGING) & (side <= _BESIDE_BODY)
    is_effort = (height < _CHEST) | (side > _BESIDE_BODY)
    is_settled = stays.seconds >= thresholds.settled_seconds * np.where(is_effort, 2, 1)
    is_sure = hangs | is_settled | stays.is_below | _is_usual(stays)
    rests = is_sure.copy()
    for earlier, later, _, is_same_place in stays.pairs():
        rests[earlier] |= is_sure[later] & is_same_place
        rests[later] |= is_sure[earlier] & is_same_place
    return still & stays.spans[rests].mask(len(still))


class _Stays:
    """The times that a hand spends in one place, through any fidgeting there."""

    def __init__(
        self, hand: JointMotion, still: np.ndarray, below: np.ndarray, radius: float
    ) -> None:
        motion, self._radius = hand.body.motion, radius
        stills = Spans.of_runs(still & hand.body.has_neck, motion.breaks)
        between = Spans(stills.stops[:-1] - 1, stills.starts[1:] + 1)
        path = hand.position[between.frames] - between.repeated(hand.position[between.starts])
        path[below[between.frames]] = np.inf
        fidgets = between[between.packed.max(norms(path)) < radius].mask(len(still))
        seen = Spans.of_runs(stills.mask(len(still)) | fidgets, motion.breaks).trimmed(still)
        hidden = Spans.of_runs(below, motion.breaks)
        order = np.argsort(starts := np.append(seen.starts, hidden.starts))
        self.spans = Spans(starts, np.append(seen.stops, hidden.stops))[order]
        self.is_below = order >= len(seen)
        # A hand that is out of sight is under where it went, and no higher than a lap.
        starts, stops = self.spans.starts - self.is_below, self.spans.stops + self.is_below
        with_edges = Spans(starts.clip(0), stops.clip(max=len(still)))
        self.x, y = (with_edges.mean(axis) for axis in hand.position.T)
        self.y = np.where(self.is_below, np.fmax(y, _LAP), y)
        self.start, self.end = motion.time[self.spans.starts], motion.ends[self.spans.stops - 1]
        self.seconds, self.shot = self.end - self.start, motion.shot[self.spans.starts]
        shots = Spans.of_runs(np.ones(len(still), bool), np.diff(motion.shot, prepend=-1) != 0)
        shots = shots.around(self.spans)
        first, last = motion.time[shots.starts], motion.ends[shots.stops - 1]
        self.is_cut_off = (self.start == first) | (self.end == last)
        self.neighbourhood_seconds = np.minimum(
            self.end + _NEIGHBOURHOOD_SECONDS, last
        ) - np.maximum(self.start - _NEIGHBOURHOOD_SECONDS, first)

    def pairs(self) -> Iterator[tuple[slice, slice, np.ndarray, np.ndarray]]:
        """The earlier and later stays, whether they are near in time, and whether in place."""
        for apart in range(1, min(_NEIGHBOURS + 1, len(self.spans))):
            earlier, later = np.s_[:-apart], np.s_[apart:]
            is_same_shot = self.shot[earlier] == self.shot[later]
            is_soon = self.start[later] - self.end[earlier] < _NEIGHBOURHOOD_SECONDS
            dx, dy = self.x[earlier] - self.x[later], self.y[earlier] - self.y[later]
            is_same_place = dx * dx + dy * dy < self._radius**2
            yield earlier, later, is_same_shot & is_soon, is_same_shot & is_same_place


def _is_usual(stays: _Stays) -> np.ndarray:
    """Whether each stay is where the hand mostly is around that time, with low places favoured.

    A hold is enclosed by stays in a likelier place. A new resting place has them on one side only.
    """
    seconds = stays.seconds.clip(max=_NEIGHBOURHOOD_SECONDS) + _CUT_OFF_SECONDS * stays.is_cut_off
    dwell = np.maximum(seconds, stays.seconds)
    for earlier, later, is_soon, is_same_place in stays.pairs():
        dwell[earlier] += seconds[later] * (is_soon & is_same_place)
        dwell[later] += seconds[earlier] * (is_soon & is_same_place)
    effort = _WAIST - stays.y.clip(max=_HANGING) + (np.abs(stays.x) - _BESIDE_BODY).clip(0)
    score = dwell / stays.neighbourhood_seconds * 0.5 ** (effort / _HALVING_WIDTHS)
    outdone_before, outdone_after = np.zeros((2, len(score)), bool)
    for earlier, later, is_soon, is_same_place in stays.pairs():
        competes = is_soon & ~is_same_place
        outdone_after[earlier] |= competes & (score[later] > score[earlier])
        outdone_before[later] |= competes & (score[earlier] > score[later])
    may_be_long = stays.is_cut_off & (effort <= 0) & (np.abs(stays.x) <= _BESIDE_BODY)
    is_long = (stays.seconds >= _NEW_PLACE_SECONDS) | may_be_long
    is_outdone = np.where(is_long, outdone_before & outdone_after, outdone_before | outdone_after)
    return (score >= _LEAST_SHARE) & ~is_outdone
