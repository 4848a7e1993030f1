"""Glances and long looks away, from the head's direction."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import Motion
from kinesic.analysis.zones import UNKNOWN, Zones
from kinesic.core.channels import HEAD
from kinesic.head.zero import resting_rotation

ATTENTION_TIERS = ["glances", "look_away"]
_BACK_SECONDS = 0.2
"""A shorter pass through an attentive zone does not end a look away."""


class LookAway:
    """Times a look away as frames come in.

    Losing the head does not end one, since turning far away is how heads get lost. But only
    frames that were seen prolong it.
    """

    def __init__(self, zones: Zones) -> None:
        self.attentive, self.limit = zones.attentive, zones.look_away_seconds
        self.start = self.end = np.nan
        self._back = 0.0

    @property
    def is_long(self) -> bool:
        return bool(self.end - self.start > self.limit + 1e-6)

    def update(self, zone: str, start: float, end: float) -> tuple[float, float] | None:
        """Note that the head pointed at `zone` over a span. Gives a long look that is now over."""
        if zone in self.attentive:
            self._back += end - start
            if self._back >= _BACK_SECONDS - 1e-6:
                return self.finish()
        elif zone != UNKNOWN:
            self.start, self.end, self._back = float(np.fmin(self.start, start)), end, 0.0
        return None

    def finish(self) -> tuple[float, float] | None:
        over = (self.start, self.end) if self.is_long else None
        self.start = self.end = np.nan
        return over


@dataclass(frozen=True)
class Attention:
    events: list[Event]
    shares: dict[str, float]
    """Of the whole time, for each zone, "away" and "unknown"."""
    share_away: float
    """Of the whole time, outside every attentive zone. Unknown time is neither."""


def attention_of(motion: Motion, zones: Zones, is_zeroed: bool = False) -> Attention:
    """Ahead is the resting direction, unless the tracks have a zero of their own."""
    is_zeroed |= motion.tracks.metadata.is_zeroed(motion.person)
    rotation = motion.measured(HEAD.name)
    names = zones.names_of(rotation if is_zeroed else resting_rotation(rotation).T @ rotation)
    glances: list[Event] = []
    for run in runs_of(np.ones(len(names), bool), motion.breaks | (names != np.roll(names, 1))):
        glance = motion.event("glances", names[run.start], run)
        if glances and glance.start > glances[-1].end + 1e-6:
            _add(glances, Event(motion.person, "glances", UNKNOWN, glances[-1].end, glance.start))
        _add(glances, glance)
    timer, seconds = LookAway(zones), defaultdict[str, float](float)
    looks = [timer.update(glance.label, glance.start, glance.end) for glance in glances]
    long = [
        Event(motion.person, "look_away", "look away", *s) for s in (*looks, timer.finish()) if s
    ]
    for glance in glances:
        seconds[glance.label] += glance.duration / (glances[-1].end - glances[0].start)
    away = sum(share for name, share in seconds.items() if name not in {UNKNOWN, *zones.attentive})
    return Attention(glances + long, dict(seconds), away)


def _add(glances: list[Event], new: Event) -> None:
    if glances and glances[-1].label == new.label:
        new = Event(new.person, new.tier, new.label, glances.pop().start, new.end)
    glances.append(new)
