"""Following and numbering people when only the past is known."""

import itertools
import time as clock
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Generic

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.live.filter import OneEuro, filtered
from kinesic.tracking.cuts import NEIGHBOURS, change_between, may_be_a_cut
from kinesic.tracking.estimator import Estimator, SeenT, box_change
from kinesic.tracking.follow import FIND_SECONDS, Follower

_REMEMBERED_SECONDS, _SAME_PLACE_SIZES = 3.0, 1.2
_EMPTY_SEARCH_SECONDS = 0.1


@dataclass
class _Person:
    tracklet: int
    box: np.ndarray
    seen: float
    filters: dict[str, OneEuro] = field(default_factory=lambda: defaultdict(OneEuro))


class LiveFollower(Generic[SeenT]):
    def __init__(self, estimator: Estimator[SeenT], raw: bool) -> None:
        self._follower, self._raw = Follower(estimator), raw
        self._people: dict[int, _Person] = {}
        self._changes: deque[float] = deque([0.0], NEIGHBOURS)
        self._thumbnail: np.ndarray | None = None
        self._time, self._size = -np.inf, (0, 0)

    def step(self, image: SeenT, time: float | None) -> dict[int, np.ndarray]:
        """The estimator's values for each person in the next frame, in order of their numbers."""
        time = clock.monotonic() if time is None else float(time)
        if not self._time <= time < np.inf:
            raise KinesicError("time must not run backwards: use a new tracker for a new recording")
        thumbnail, follower = image.thumbnail(), self._follower
        change = change_between(self._thumbnail, thumbnail)
        cut = may_be_a_cut(change, list(self._changes)) or image.size != self._size
        self._changes.append(change)
        self._thumbnail, self._time, self._size = thumbnail, time, image.size
        if cut or time >= follower.next_search:
            follower.search(image, cut)
            follower.next_search = time + (
                FIND_SECONDS if follower.subjects else _EMPTY_SEARCH_SECONDS
            )
        seen = {tracklet: estimates for tracklet, _, estimates in follower.follow([image])}
        values = {}
        for tracklet in sorted(seen, key=lambda tracklet: -seen[tracklet].boxes[0, 2]):
            number = self._number_of(tracklet, seen[tracklet].boxes[0], set(seen))
            values[number] = seen[tracklet].values[0]
        return {number: values[number] for number in sorted(values)}

    def smoothed(self, number: int, series: Series, relative_size: float = 1.0) -> Series:
        """Filter a person's channel in the latest frame."""
        if self._raw:
            return series
        person = self._people[number]
        one_euro = person.filters[series.channel.name]
        return filtered(one_euro, self._time, series, person.box[2] * relative_size)

    def _number_of(self, tracklet: int, box: np.ndarray, present: set[int]) -> int:
        """Whoever appears where somebody has just been lost takes that number."""
        people = self._people
        for number, person in list(people.items()):
            if person.tracklet == tracklet:
                person.box, person.seen = box, self._time
                return number
            if self._time - person.seen > _REMEMBERED_SECONDS and person.tracklet not in present:
                del people[number]
        lost = {
            n: float(box_change(p.box, box)) for n, p in people.items() if p.tracklet not in present
        }
        number = min(lost, key=lambda n: lost[n], default=0)
        if not lost or (lost[number] > _SAME_PLACE_SIZES and len(present) > 1):
            number = next(n for n in itertools.count() if n not in people)
        people[number] = _Person(tracklet, box, self._time)
        return number
