"""Joining tracklets into runs, by place, and runs into people, by their appearance."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import appearance_distance, box_change

_LONGEST_GAP_SECONDS = 2.0
"""Out of sight for longer, a place says nothing about who is in it."""
_REMEMBERED_PEOPLE = 64
_RECOGNISED_DISTANCE = 0.7
"""The `appearance_distance` within which a newcomer is somebody who was there before."""


@dataclass(frozen=True)
class _Tolerance:
    """What may change across a break in following one subject. Shifts are in box sizes."""

    shift: float
    shift_per_second: float
    appearance: float
    same_place_shift: float = 0.0
    """Nobody else takes over a place as exactly as this, so appearance may differ more."""


_SAME_PLACE_APPEARANCE = 3.0
_NEXT_FRAME = _Tolerance(shift=0.6, shift_per_second=2.0, appearance=np.inf)
_AFTER_GAP = _Tolerance(shift=0.6, shift_per_second=1.5, appearance=2.0, same_place_shift=0.3)
_ACROSS_CUT = _Tolerance(shift=0.4, shift_per_second=0.0, appearance=1.5, same_place_shift=0.1)


@dataclass(eq=False)
class Run:
    """One subject, followed without a jump. It goes on through cuts behind an interpreter."""

    tracklets: list[np.ndarray]
    """Each one's rows of the sightings, in order of time."""
    appearances: list[np.ndarray]

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate(self.tracklets)

    @property
    def first_row(self) -> int:
        return self.tracklets[0][0]

    @property
    def last_row(self) -> int:
        return self.tracklets[-1][-1]

    @property
    def appearance(self) -> np.ndarray:
        return np.median(self.appearances[-16:], axis=0)


@dataclass(eq=False)
class Identity:
    runs: list[Run] = field(default_factory=list)

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate([run.rows for run in self.runs])


def rows_by(labels: np.ndarray) -> list[np.ndarray]:
    """The rows of each label, in order of labels and then of rows."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def link(sightings: Sightings, is_somebody: Callable[[np.ndarray], bool]) -> list[Identity]:
    """`is_somebody` judges a run by its rows."""
    return _identities([run for run in _runs(sightings) if is_somebody(run.rows)], sightings)


def _runs(sightings: Sightings) -> list[Run]:
    frame, time = sightings.frame, sightings.timeline.time
    tracklets = rows_by(sightings.tracklet)
    runs: list[Run] = []
    open_runs: list[Run] = []
    for starting in rows_by(np.array([frame[rows[0]] for rows in tracklets], int)):
        newcomers = [
            Run([tracklets[at]], [sightings.appearances[sightings.tracklet[tracklets[at][0]]]])
            for at in starting
        ]
        now = frame[newcomers[0].first_row]
        earliest = time[max(now - 1, 0)] - _LONGEST_GAP_SECONDS
        open_runs = [run for run in open_runs if time[frame[run.last_row]] >= earliest]
        ended = [run for run in open_runs if frame[run.last_row] < now]
        pairs = [(_cost(run, new, sightings), run, new) for run in ended for new in newcomers]
        for cost, run, new in sorted(pairs, key=lambda pair: pair[0]):
            if cost < np.inf and run in ended and new in newcomers:
                run.tracklets += new.tracklets
                run.appearances += new.appearances
                ended.remove(run)
                newcomers.remove(new)
        runs += newcomers
        open_runs += newcomers
    return runs


def _cost(run: Run, new: Run, sightings: Sightings) -> float:
    """Infinite if `new` cannot be the same subject going on."""
    before, after = sightings.frame[run.last_row], sightings.frame[new.first_row]
    timeline, boxes = sightings.timeline, sightings.estimates.boxes
    if timeline.shot[before] != timeline.shot[after]:
        tolerance = _ACROSS_CUT
    else:
        tolerance = _NEXT_FRAME if after == before + 1 else _AFTER_GAP
    shift = float(box_change(boxes[run.last_row], boxes[new.first_row]))
    distance = appearance_distance(run.appearance, new.appearance)
    gap = timeline.time[after] - timeline.time[before]
    most_shift = tolerance.shift + tolerance.shift_per_second * gap
    same_place = shift < tolerance.same_place_shift
    if shift >= most_shift or distance >= (
        _SAME_PLACE_APPEARANCE if same_place else tolerance.appearance
    ):
        return np.inf
    # Where two have crossed, both places fit, and appearance decides.
    return shift / most_shift + distance


def _identities(runs: list[Run], sightings: Sightings) -> list[Identity]:
    frame = sightings.frame
    people: list[Identity] = []
    recent: dict[Identity, np.ndarray] = {}
    for run in runs:
        appearance, start = run.appearance, frame[run.first_row]
        away = [person for person in recent if frame[person.runs[-1].last_row] < start]
        distances = [appearance_distance(recent[person], appearance) for person in away]
        if away and min(distances) < _RECOGNISED_DISTANCE:
            person = away[int(np.argmin(distances))]
            del recent[person]
        else:
            person = Identity()
            people.append(person)
        person.runs.append(run)
        recent[person] = appearance
        if len(recent) > _REMEMBERED_PEOPLE:
            del recent[next(iter(recent))]
    return people
