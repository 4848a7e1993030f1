"""Events as named tiers, and the curves that go beside them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinesic.analysis.attention import ATTENTION_TIERS, attention_of
from kinesic.analysis.events import Event
from kinesic.analysis.measures import events_of, speed_curves, tiers_of
from kinesic.analysis.motion import Motion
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
        events = [replace(e, start=e.start + seconds, end=e.end + seconds) for e in self.events]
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
    """A person, or a slot that several share."""
    name: str
    unit: str
    frames: np.ndarray
    """For each value, its index in the timeline."""
    values: np.ndarray

    @property
    def title(self) -> str:
        return f"{self.owner}_{self.name}_speed"

    @property
    def highest(self) -> int:
        """A top for its axis that one glitch does not set."""
        known = self.values[np.isfinite(self.values)]
        return max(math.ceil(np.percentile(known, 99.9)), 1) if len(known) else 1


def tiers_for(motion: Motion, zones: Zones) -> list[Tier]:
    events, names = events_of(motion), tiers_of(motion)
    if motion.head_rotation is not None:
        events += attention_of(motion, zones).events
        names += ATTENTION_TIERS
    return [Tier(motion.person, name, [e for e in events if e.tier == name]) for name in names]


def curves_for(motion: Motion) -> list[Curve]:
    owner = f"person{motion.person}"
    return [
        Curve(owner, name, speed.unit, motion.frames, motion.spread(speed.values))
        for name, speed in speed_curves(motion).items()
    ]


def curves_in_slots(tracks: Tracks, motions: Sequence[Motion]) -> list[Curve]:
    """Everybody's curves, with those of a crowd joined into as many as are in view at once."""
    by_row: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.empty(len(tracks.row_frame)))
    for motion in motions:
        for curve in curves_for(motion):
            by_row[curve.name, curve.unit][tracks.rows_of(motion.person)] = curve.values
    slots, curves = slots_for(tracks), []
    for slot, owner in enumerate(slots.names):
        rows = np.flatnonzero(slots.of_row == slot)
        frames = tracks.row_frame[rows]
        curves += [Curve(owner, *kind, frames, values[rows]) for kind, values in by_row.items()]
    return curves
