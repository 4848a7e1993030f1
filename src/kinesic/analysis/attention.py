"""Glances and long looks away, from the head's direction, and how much the eyes are closed."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.expression import (
    BLINK,
    ExpressionThresholds,
    blink_events,
    from_neutral,
)
from kinesic.analysis.motion import Motion
from kinesic.analysis.spans import Spans
from kinesic.analysis.zones import UNKNOWN, Zones
from kinesic.core.channels import HEAD
from kinesic.head.zero import resting_rotation

ATTENTION_TIERS = ["glances", "look_away"]
_DEFAULTS = ExpressionThresholds()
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
class Eyes:
    events: list[Event]
    """Blinks and long closures."""
    seconds_seen: float
    share_seen: float
    """Of the person's whole time."""
    perclos: float
    """The share of `seconds_seen` in which both eyes were closed."""

    @property
    def blinks(self) -> int:
        return sum(event.label == BLINK for event in self.events)

    @property
    def long_closures(self) -> int:
        return len(self.events) - self.blinks

    @property
    def blinks_a_minute(self) -> float:
        return 60 * self.blinks / self.seconds_seen


def eyes_of(motion: Motion, thresholds: ExpressionThresholds) -> Eyes | None:
    """None if they were never measured, as in depth."""
    closure = from_neutral(motion).get("eye_closure")
    if closure is None or np.isnan(closure).all():
        return None
    shown = motion.ends - motion.time
    seen = float(shown[np.isfinite(closure)].sum())
    closed = float(shown[closure >= thresholds.shut_closure].sum())
    whole = float(motion.ends[-1] - motion.time[0])
    return Eyes(blink_events(motion, closure, thresholds), seen, seen / whole, closed / seen)


@dataclass(frozen=True)
class Attention:
    events: list[Event]
    shares: dict[str, float]
    """Of the whole time, for each zone, "away" and "unknown"."""
    share_away: float
    """Of the whole time, outside every attentive zone. Unknown time is neither."""
    eyes: Eyes | None


def attention_of(
    motion: Motion,
    zones: Zones,
    is_zeroed: bool = False,
    thresholds: ExpressionThresholds = _DEFAULTS,
) -> Attention:
    """Ahead is the resting direction, unless the tracks have a zero of their own."""
    is_zeroed |= motion.tracks.metadata.is_zeroed(motion.person)
    rotation = motion.measured(HEAD.name)
    names = zones.names_of(rotation if is_zeroed else resting_rotation(rotation).T @ rotation)
    curves = {"speed": _turning_speed(motion, rotation), "confidence": motion.confidence(HEAD.name)}
    glances = _glances(motion, names, curves)
    timer, seconds = LookAway(zones), defaultdict[str, float](float)
    looks = [timer.update(glance.label, glance.start, glance.end) for glance in glances]
    times = np.reshape([look for look in (*looks, timer.finish()) if look], (-1, 2))
    long = motion.events(
        "look_away",
        "look away",
        Spans(*np.searchsorted(motion.time, times.T - 1e-7)),
        clarity=clarity(times[:, 1] - times[:, 0], zones.look_away_seconds),
        **curves,
    )
    for glance in glances:
        seconds[glance.label] += glance.duration / (glances[-1].end - glances[0].start)
    away = sum(share for name, share in seconds.items() if name not in {UNKNOWN, *zones.attentive})
    return Attention(glances + long, dict(seconds), away, eyes_of(motion, thresholds))


def _turning_speed(motion: Motion, rotation: np.ndarray) -> np.ndarray:
    """Of the direction ahead, in radians a second."""
    return np.linalg.norm(motion.rates(rotation[:, :, 2])[0], axis=1)


def _glances(motion: Motion, names: np.ndarray, curves: dict[str, Any]) -> list[Event]:
    """They cover all the time, also that between frames."""
    runs = Spans.of_runs(np.ones(len(names), bool), motion.breaks | (names != np.roll(names, 1)))
    glances: list[Event] = []
    for glance in motion.events("glances", names[runs.starts], runs, **curves):
        if glances and glance.start > glances[-1].end + 1e-6:
            gap = Event(motion.person, "glances", UNKNOWN, glances[-1].end, glance.start, 0.0)
            _add(glances, gap)
        _add(glances, glance)
    return glances


def _add(glances: list[Event], new: Event) -> None:
    if glances and glances[-1].label == new.label:
        last = glances.pop()
        new = replace(max(last, new, key=lambda e: e.duration), start=last.start, end=new.end)
    glances.append(new)
