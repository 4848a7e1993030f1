"""Between frames with times, and the evenly spaced ticks of the formats that have none."""

from typing import NamedTuple

import numpy as np

from kinesic.results.timeline import Timeline, usual_step
from kinesic.results.tracks import Tracks

_HIGHEST_RATE = 120.0
"""Unless the usual one is near it: two frames that nearly coincide must not inflate a file."""
_LONGEST_BRIDGE_SECONDS, _SAME_TIME_TICKS = 0.21, 0.1


def numbers_with_lost(time: np.ndarray, first: int = 0) -> np.ndarray:
    """The frames' numbers, if those that are missing between them are counted too."""
    steps = np.round(np.diff(time) / usual_step(time)).clip(1).astype(int)
    return first + np.append(0, np.cumsum(steps))


def exported_numbers(tracks: Tracks) -> np.ndarray:
    """Frames that damage has lost keep their numbers, since readers divide those by a rate."""
    if tracks.damage and tracks.files is None:
        return numbers_with_lost(tracks.time, tracks.frame[0])
    return tracks.frame


def rate_for(timeline: Timeline) -> float:
    """The usual rate, or a higher one if two frames would share a tick."""
    if np.diff(np.round(timeline.time * timeline.rate)).all():
        return timeline.rate
    steps = np.diff(timeline.time)
    fastest = 1 / steps[steps > 1e-4].min(initial=1 / timeline.rate)
    return min(fastest, max(_HIGHEST_RATE, 2 * timeline.rate))


class Ticks(NamedTuple):
    """Each is `nearest + share * (other - nearest)`, with those as indices of the timeline."""

    nearest: np.ndarray
    other: np.ndarray
    share: np.ndarray
    is_near: np.ndarray
    """False where no frame is near enough to stand for the tick."""


def ticks_at(timeline: Timeline, numbers: np.ndarray, rate: float) -> Ticks:
    """For rising `numbers`."""
    time, at = timeline.time, numbers / rate
    first, last = np.searchsorted(time, at[[0, -1]])
    near = time[(first := max(first - 1, 0)) : last + 1]
    nearest = first + np.searchsorted((near[1:] + near[:-1]) / 2, at)
    offset = at - time[nearest]
    other = (nearest + np.where(offset < 0, -1, 1)).clip(0, len(time) - 1)
    apart = np.abs(time[other] - time[nearest])
    bridges = (apart > 0) & (apart <= _LONGEST_BRIDGE_SECONDS)
    bridges &= timeline.shot[other] == timeline.shot[nearest]
    bridges &= np.abs(offset) > _SAME_TIME_TICKS / rate
    share = np.divide(np.abs(offset), apart, out=np.zeros(len(at)), where=bridges)
    is_near = bridges | (np.abs(offset) < 0.6 / rate)
    return Ticks(nearest, other, share, is_near)
