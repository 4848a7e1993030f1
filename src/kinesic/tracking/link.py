"""Joining tracklets into runs, by place, and runs into people, by their looks."""

from dataclasses import dataclass, field

import numpy as np

from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import box_change

_LONGEST_GAP = 2.0
"""Seconds out of sight, after which a place says nothing about who is in it."""
_REMEMBERED = 64
"""How many recent people a newcomer is compared with."""


@dataclass(eq=False)
class Run:
    """One subject, followed without a jump. It goes on through cuts behind an interpreter."""

    parts: list[np.ndarray]
    """Rows of the sightings, in order of time."""
    looks: list[np.ndarray]

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate(self.parts)

    @property
    def look(self) -> np.ndarray:
        return np.median(self.looks[-16:], axis=0)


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


def link(sightings: Sightings) -> list[Identity]:
    return _identities(_runs(sightings), sightings)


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
        now = frame[newcomers[0].parts[0][0]]
        open_runs = [
            run
            for run in open_runs
            if time[max(now - 1, 0)] - time[frame[run.parts[-1][-1]]] <= _LONGEST_GAP
        ]
        ended = [run for run in open_runs if frame[run.parts[-1][-1]] < now]
        pairs = [(_cost(run, new, sightings), run, new) for run in ended for new in newcomers]
        for cost, run, new in sorted(pairs, key=lambda pair: pair[0]):
            if cost < 1 and run in ended and new in newcomers:
                run.parts += new.parts
                run.looks += new.looks
                ended.remove(run)
                newcomers.remove(new)
        runs += newcomers
        open_runs += newcomers
    return runs


def _cost(run: Run, new: Run, sightings: Sightings) -> float:
    """Under 1 if `new` can be the same subject going on."""
    last, first = run.parts[-1][-1], new.parts[0][0]
    before, after = sightings.frame[last], sightings.frame[first]
    timeline, boxes = sightings.timeline, sightings.estimates.boxes
    moved = float(box_change(boxes[last], boxes[first]))
    unlike = _unlikeness(run.look, new.look)
    gap = timeline.time[after] - timeline.time[before]
    if timeline.shot[before] != timeline.shot[after]:
        # Nobody else takes over a pose to within a tenth of its size.
        return max(moved / 0.4, unlike / (3 if moved < 0.1 else 1.5))
    if after == before + 1:
        return moved / (0.6 + 2 * gap)
    return max(moved / (0.6 + 1.5 * gap), unlike / (3 if moved < 0.3 else 2))


def _identities(runs: list[Run], sightings: Sightings) -> list[Identity]:
    frame = sightings.frame
    people: list[Identity] = []
    recent: dict[Identity, np.ndarray] = {}
    for run in runs:
        look, start = run.look, frame[run.parts[0][0]]
        away = [person for person in recent if frame[person.runs[-1].parts[-1][-1]] < start]
        unlike = [_unlikeness(recent[person], look) for person in away]
        if away and min(unlike) < 0.7:
            person = away[int(np.argmin(unlike))]
            del recent[person]
        else:
            person = Identity()
            people.append(person)
        person.runs.append(run)
        recent[person] = look
        if len(recent) > _REMEMBERED:
            del recent[next(iter(recent))]
    return people


def _unlikeness(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.sqrt(np.mean((a - b) ** 2)))
