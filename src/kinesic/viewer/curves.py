"""What the timeline shows of one person: groups of curves, and tiers."""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kinesic.analysis.handshape import SHAPE, hand_shapes
from kinesic.analysis.measures import speed_curves
from kinesic.analysis.motion import Motion
from kinesic.analysis.zones import Zones
from kinesic.core.channels import Channel, Points, Rotation, Signals
from kinesic.core.hand import HANDS
from kinesic.results.corrections.edit import DELETE, MOVE
from kinesic.results.corrections.find import Outcome
from kinesic.results.tracks import Tracks

SPEED = "speed"
_FRAMES_FOR_AN_AXIS = 20_000


class Line(NamedTuple):
    name: str
    unit: str
    values: np.ndarray
    """For each of a motion's true frames."""


def curve_groups(tracks: Tracks) -> dict[str, Callable[[Motion], list[Line]]]:
    """By name, those that can be worked out from these tracks."""
    groups: dict[str, Callable[[Motion], list[Line]]] = {SPEED: _speeds}
    for side, hand in HANDS.items():
        held = tracks.series.get(hand.name)
        if held and held.channel.value_shape == hand.value_shape:
            groups[f"{side}_handshape"] = partial(_handshape, side)
    for channel in tracks.channels:
        if not isinstance(channel, Points):
            suffix = "_angles" if isinstance(channel, Rotation) else ""
            groups[channel.name + suffix] = partial(_columns, channel)
    return groups


def _speeds(motion: Motion) -> list[Line]:
    return [Line(name, speed.unit, speed.values) for name, speed in speed_curves(motion).items()]


def _handshape(side: str, motion: Motion) -> list[Line]:
    units = ["degrees"] * (len(SHAPE) - 1) + ["palm lengths"]
    return list(map(Line, SHAPE, units, hand_shapes(motion)[side].T))


def _columns(channel: Channel, motion: Motion) -> list[Line]:
    names, cells = (
        channel.column_groups()[0].values,
        channel.to_cells(motion.measured(channel.name)),
    )
    unit = "" if isinstance(channel, Signals) else channel.unit.strip()
    return [Line(name, unit, values) for name, values in zip(names, cells[:, 0].T, strict=True)]


class Analysis:
    """Of one state of the corrections. Each answer is worked out once, for the latest person."""

    def __init__(self, outcome: Outcome[Tracks], zones: Zones) -> None:
        self._outcome, self._tracks, self._zones = outcome, outcome.tracks, zones
        self._lock = threading.Lock()
        self._motion: Motion | None = None
        self._answers: dict[str | None, Any] = {}

    def curves(self, person: int, group: str) -> tuple[list[dict[str, Any]], np.ndarray]:
        """The name and axis of each curve, and their values as (curves, frames)."""
        return self._answer(person, group, partial(self._curves, curve_groups(self._tracks)[group]))

    def tiers(self, person: int) -> dict[str, list[list[Any]]]:
        """Each tier's events, as their start, end and label."""
        return self._answer(person, None, self._tiers)

    def _answer(self, person: int, key: str | None, work: Callable[[Motion], Any]) -> Any:
        with self._lock:
            if self._motion is None or self._motion.person != person:
                self._motion, self._answers = Motion(self._tracks, person), {}
            if key not in self._answers:
                self._answers[key] = work(self._motion)
            return self._answers[key]

    def _curves(
        self, lines_of: Callable[[Motion], list[Line]], motion: Motion
    ) -> tuple[list[dict[str, Any]], np.ndarray]:
        lines = lines_of(motion)
        values = np.full((len(lines), len(self._tracks.time)), np.nan, "<f4")
        for row, line in zip(values, lines, strict=True):
            row[motion.frames] = motion.spread(line.values)
        # Curves of one unit share an axis.
        units = np.array([line.unit for line in lines])
        axes = {unit: _axis(values[units == unit]) for unit in set(units.tolist())}
        return [{"name": n, "unit": unit, "axis": axes[unit]} for n, unit, _ in lines], values

    def _tiers(self, motion: Motion) -> dict[str, list[list[Any]]]:
        # Not needed for the first frame, which comes sooner without it.
        from kinesic.annotations.tiers import tiers_for

        tiers = {
            tier.name: [[round(e.start, 6), round(e.end, 6), e.label] for e in tier.events]
            for tier in tiers_for(motion, self._zones)
        }
        first = {"doubtful": tiers.pop("doubtful")}
        if any(isinstance(channel, Points) for channel in self._tracks.channels):
            first["corrections"] = self._corrections(motion.person)
        return first | {name: events for name, events in tiers.items() if events}

    def _corrections(self, person: int) -> list[list[Any]]:
        frame = 1 / self._tracks.timeline.rate
        return sorted(
            [
                edit.times[0],
                edit.times[-1] + frame,
                edit.method if edit.action == MOVE else edit.action,
            ]
            for edit, rows, _ in self._outcome.applied
            if person in self._tracks.row_person[rows]
            or (edit.action == DELETE and edit.person == person)
        )


def _axis(values: np.ndarray) -> tuple[int, int]:
    """Whole numbers that take in 0, and that one glitch does not set."""
    some = values[:, :: values.shape[1] // _FRAMES_FOR_AN_AXIS + 1]
    known = some[np.isfinite(some)]
    low, high = np.percentile(known, [0.1, 99.9]) if len(known) else (0, 1)
    return min(math.floor(low), 0), max(math.ceil(high), 1)
