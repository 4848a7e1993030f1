"""Attention as frames come in, and how long frames take."""

import time as clock
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinesic.analysis.attention import LookAway
from kinesic.analysis.zones import UNKNOWN, Zones
from kinesic.core.channels import HEAD
from kinesic.head.zero import resting_rotation
from kinesic.live.pose import Pose

_SETTLING_SECONDS = 2.0
_LONGEST_FRAME_SECONDS = 0.25


@dataclass(frozen=True)
class LiveAttention:
    zone: str
    events: list[tuple[str, float, float]]
    """A name, and the start and length of the look away so far."""


class Watch:
    """Watches person 0. Their commonest direction in the first seconds counts as ahead."""

    def __init__(self, zones: Zones) -> None:
        self.zones, self._timer = zones, LookAway(zones)
        self._early: list[np.ndarray] = []
        self._rest: np.ndarray | None = None
        self._last, self._settled = np.nan, 0.0

    def update(self, time: float, people: Sequence[Pose]) -> LiveAttention:
        step = time - self._last if time - self._last < _LONGEST_FRAME_SECONDS else 0.0
        self._last, zone, timer = time, UNKNOWN, self._timer
        heads = (pose.series[HEAD.name] for pose in people if pose.person == 0)
        head = next((series for series in heads if series.is_seen), None)
        if head and self._rest is None:
            self._early.append(head.values)
            self._settled += step or _LONGEST_FRAME_SECONDS / 10
            if self._settled >= _SETTLING_SECONDS:
                self._rest = resting_rotation(np.array(self._early))
        if head and self._rest is not None:
            zone = self.zones.names_of((self._rest.T @ head.values)[None])[0]
        was_long = timer.is_long
        if over := timer.update(zone, time - step, time):
            return LiveAttention(zone, [("look_back", over[0], over[1] - over[0])])
        if timer.is_long and not was_long:
            return LiveAttention(zone, [("look_away", timer.start, timer.end - timer.start)])
        return LiveAttention(zone, [])


class Latencies:
    """Counted in tenths of a millisecond, so that a day's run takes no more memory."""

    def __init__(self) -> None:
        self._counts = np.zeros(10_000, int)

    def add(self, arrived: float) -> None:
        self._counts[min(int(1e4 * (clock.perf_counter() - arrived)), len(self._counts) - 1)] += 1

    @property
    def count(self) -> int:
        return int(self._counts.sum())

    def __str__(self) -> str:
        half, most = (
            np.searchsorted(self._counts.cumsum(), np.array([0.5, 0.99]) * self.count) + 1
        ) / 10
        return f"median {half:.1f} ms, 99th percentile {most:.1f} ms"
