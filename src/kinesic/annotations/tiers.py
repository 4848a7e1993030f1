"""Events as named tiers, and the curves that go beside them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinesic.analysis.attention import ATTENTION_TIERS, attention_of
from kinesic.analysis.events import Event
from kinesic.analysis.loudness import Loudness
from kinesic.analysis.measures import Analysis, tiers_of
from kinesic.analysis.motion import Motion
from kinesic.analysis.thresholds import DEFAULTS, Thresholds
from kinesic.analysis.zones import Zones
from kinesic.results.slots import slots_for
from kinesic.results.tracks import Tracks


@dataclass(frozen=True)
class Tier:
    person: int
    name: str
    events: list[Event]

    @property
    def title(self) -> str:
        return f"person{self.person}_{self.name}"

    def later_by(self, seconds: float) -> "Tier":
        if not seconds:
            return self
        events = [
            replace(
                e, start=e.start + seconds, end=e.end + seconds, peak_time=e.peak_time + seconds
            )
            for e in self.events
        ]
        return replace(self, events=events)

    def milliseconds(self, origin: float = 0.0) -> list[tuple[int, int, str]]:
        """The events that last, counted from `origin`."""
        spans = (
            (max(round(1000 * (e.start - origin)), 0), round(1000 * (e.end - origin)), e.label)
            for e in self.events
        )
        return [span for span in spans if span[1] > span[0]]


@dataclass(frozen=True)
class Curve:
    owner: str
    """A person, or a slot that several share, or empty for the sound."""
    name: str
    unit: str
    frames: np.ndarray
    """For each value, its index in the timeline."""
    values: np.ndarray

    @property
    def title(self) -> str:
        return f"{self.owner}_{self.name}_speed" if self.owner else self.name

    @property
    def highest(self) -> int:
        """A top for its axis that one glitch does not set."""
        known = self.values[np.isfinite(self.values)]
        return max(math.ceil(np.percentile(known, 99.9)), 1) if len(known) else 1


def tiers_for(motion: Motion, zones: Zones | None, thresholds: Thresholds = DEFAULTS) -> list[Tier]:
    return tiers_in(Analysis(motion, thresholds), zones)


def tiers_in(analysis: Analysis, zones: Zones | None) -> list[Tier]:
    """Somebody with a body has glances only at zones of the user's own: a signer has no road."""
    motion, events, names = analysis.motion, analysis.events(), tiers_of(analysis.motion)
    has_own_zones = zones not in (None, Zones())
    if motion.head_rotation is not None and (has_own_zones or not motion.body):
        events += attention_of(motion, zones or Zones()).events
        names += ATTENTION_TIERS
    by_tier = defaultdict(list)
    for event in events:
        by_tier[event.tier].append(event)
    return [Tier(motion.person, name, by_tier[name]) for name in names]


def curves_of(analysis: Analysis) -> list[Curve]:
    motion = analysis.motion
    return [
        Curve(
            f"person{motion.person}", name, speed.unit, motion.frames, motion.spread(speed.values)
        )
        for name, speed in analysis.speeds.items()
    ]


def loudness_curve(loudness: Loudness, tracks: Tracks) -> Curve:
    frames = np.arange(len(tracks.time), dtype=np.int32)
    return Curve("", "loudness", "of the loud passages", frames, loudness.at(tracks.time))


def curves_in_slots(tracks: Tracks, people: Mapping[int, Sequence[Curve]]) -> list[Curve]:
    """Everybody's curves, with those of a crowd joined into as many as are in view at once."""
    slots = slots_for(tracks)
    if slots.names == [f"person{person}" for person in people]:
        return [curve for curves in people.values() for curve in curves]
    by_row: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.empty(len(tracks.row_frame)))
    for person, curves in people.items():
        for curve in curves:
            by_row[curve.name, curve.unit][tracks.rows_of(person)] = curve.values
    joined = []
    for slot, owner in enumerate(slots.names):
        rows = np.flatnonzero(slots.of_row == slot)
        frames = tracks.row_frame[rows]
        joined += [Curve(owner, *kind, frames, values[rows]) for kind, values in by_row.items()]
    return joined
