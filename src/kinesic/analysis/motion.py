"""One person's tracks in seconds and shoulder widths, with their gaps made plain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.kinematics import derivatives
from kinesic.analysis.scale import body_scale
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import neck_of
from kinesic.results.base import Tracks
from kinesic.results.body import BodyTracks

_LEAP = 2.5
"""A step of this many usual ones between two frames is a gap."""
_LEAST_JUMP, _LONGEST_JUMP = 0.3, 0.07
"""Shoulder widths, and seconds."""


class Motion:
    """Covers the frames from the person's first row to their last."""

    def __init__(self, tracks: Tracks, person: int, rows: np.ndarray) -> None:
        if tracks.files is not None:
            raise KinesicError("unrelated pictures have no motion: track without --stills")
        self.tracks, self.person, self._rows = tracks, person, rows
        at = tracks.row_frame[rows]
        self.places = slice(at[0], at[-1] + 1)
        self._own = at - at[0]
        self.time, self.shot = tracks.time[self.places], tracks.shot[self.places]
        usual = 1 / tracks.timeline.rate
        steps = np.diff(self.time, append=self.time[-1] + usual)
        leaps = steps > max(_LEAP * usual, 0.21)
        self.ends = self.time + np.where(leaps, usual, steps)
        """When each frame stops being shown."""
        self.breaks = np.append(True, leaps[:-1] | (np.diff(self.shot) != 0))

    def field(self, name: str) -> np.ndarray:
        values = self.tracks.layout[name].blank(len(self.time))
        values[self._own] = self.tracks.row_fields[name][self._rows]
        return values

    def measured(self, name: str) -> np.ndarray:
        """A field without the values that were filled in."""
        values = self.field(name)
        values[self.field("filled")] = np.nan
        return values

    def rates(self, values: np.ndarray, orders: int = 1) -> np.ndarray:
        """Derivatives of (frames, dimensions), from the first on. None reaches across a gap."""
        rates = np.full((orders, *values.shape), np.nan)
        for run in runs_of(np.isfinite(values).all(axis=1), self.breaks):
            rates[:, run] = derivatives(self.time[run], values[run], orders)
        return rates

    def event(self, tier: str, label: str, frames: slice) -> Event:
        start, end = self.time[frames.start], self.ends[frames.stop - 1]
        return Event(self.person, tier, label, float(start), float(end))

    def frames_of(self, event: Event) -> slice:
        return slice(*np.searchsorted(self.time, [event.start - 1e-7, event.end - 1e-7]))


@dataclass(frozen=True)
class Hand:
    """In shoulder widths and seconds. NaN where the wrist was not seen."""

    place: np.ndarray
    from_neck: np.ndarray
    velocity: np.ndarray

    @cached_property
    def speed(self) -> np.ndarray:
        return np.linalg.norm(self.velocity, axis=1)


class BodyMotion(Motion):
    def __init__(self, tracks: Tracks, person: int, rows: np.ndarray) -> None:
        super().__init__(tracks, person, rows)
        self._hands: dict[int, Hand] = {}
        pixels = self.measured("xy")
        self.scale = np.full(len(self.time), np.nan)
        """The frontal shoulder width in pixels: one value for each shot."""
        for shot in runs_of(np.ones(len(pixels), bool), np.diff(self.shot, prepend=-1) != 0):
            self.scale[shot] = body_scale(pixels[shot])
        self.xy = pixels / self.scale[:, None, None]
        self.jumps = self._jumps()
        """Where a joint is suddenly elsewhere: the tracker has changed its mind. It is a gap."""
        self.xy[self.jumps] = np.nan
        self.neck = neck_of(self.xy)
        for run in runs_of(np.ones(len(pixels), bool), self.breaks):
            # A hand often hides a shoulder, and the neck has not gone far meanwhile.
            if (seen := np.isfinite(self.neck[run, 0])).any():
                for axis in self.neck[run].T:
                    axis[:] = np.interp(self.time[run], self.time[run][seen], axis[seen])

    def _jumps(self) -> np.ndarray:
        steps = np.linalg.norm(np.diff(self.xy, axis=0, prepend=self.xy[:1]), axis=-1)
        steps[self.breaks | (np.diff(self.time, prepend=0) > _LONGEST_JUMP)] = 0
        around = np.pad(steps, ((1, 1), (0, 0)))
        return (steps > _LEAST_JUMP) & (steps > 4 * np.fmax(np.fmax(around[:-2], around[2:]), 0))

    def hand(self, wrist: int) -> Hand:
        if wrist not in self._hands:
            place = self.xy[:, wrist]
            self._hands[wrist] = Hand(place, place - self.neck, self.rates(place)[0])
        return self._hands[wrist]


def motion_of(tracks: Tracks, person: int) -> Motion:
    if not len(rows := np.flatnonzero(tracks.row_person == person)):
        raise KinesicError(f"there is no person {person} in these tracks")
    return (BodyMotion if isinstance(tracks, BodyTracks) else Motion)(tracks, person, rows)


def motions_in(tracks: Tracks) -> list[Motion]:
    return [motion_of(tracks, person) for person in tracks.people.tolist()]
