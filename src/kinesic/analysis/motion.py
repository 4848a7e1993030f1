"""One person's channels over time, with their gaps made plain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.kinematics import derivatives
from kinesic.analysis.scale import body_scale
from kinesic.core.channels import BODY, HEAD
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.core.skeleton import neck_of
from kinesic.results.tracks import Tracks

_GAP_STEPS, _GAP_SECONDS = 2.5, 0.21
"""A step between two frames is a gap if it is longer than both."""
_LEAST_JUMP_WIDTHS, _LONGEST_JUMP_SECONDS = 0.3, 0.07


class Motion:
    """Covers the frames from the person's first row to their last."""

    def __init__(self, tracks: Tracks, person: int) -> None:
        self.tracks, self.person, self._rows = tracks, person, tracks.rows_of(person)
        if tracks.files is not None:
            raise KinesicError("unrelated pictures have no motion: track without --stills")
        frame_index = tracks.row_frame[self._rows]
        self.frames = slice(frame_index[0], frame_index[-1] + 1)
        """Of the tracks' timeline."""
        self._row_frames = frame_index - frame_index[0]
        self.time, self.shot = tracks.time[self.frames], tracks.shot[self.frames]
        usual = 1 / tracks.timeline.rate
        steps = np.diff(self.time, append=self.time[-1] + usual)
        gaps = steps > max(_GAP_STEPS * usual, _GAP_SECONDS)
        self.ends = self.time + np.where(gaps, usual, steps)
        """When each frame stops being shown."""
        self.breaks = np.append(True, gaps[:-1] | (np.diff(self.shot) != 0))
        """True at each frame that follows a gap or a cut."""

    def series(self, name: str) -> Series:
        """A copy of a channel, with (frames,) as its leading axis."""
        series = Series.empty(self.tracks.series[name].channel, len(self.time))
        series[self._row_frames] = self.tracks.series[name][self._rows]
        return series

    def measured(self, name: str) -> np.ndarray:
        """A channel's values, without those that were filled in."""
        series = self.series(name)
        series.values[series.filled] = np.nan
        return series.values

    @cached_property
    def body(self) -> "BodyMotion | None":
        return BodyMotion(self) if BODY.name in self.tracks.series else None

    @cached_property
    def head_rotation(self) -> np.ndarray | None:
        """(frames, 3, 3), whichever estimator or part measured it."""
        return self.measured(HEAD.name) if HEAD.name in self.tracks.series else None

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
class JointMotion:
    """Arrays of shape (frames, 2), in shoulder widths and seconds. NaN where it was not seen."""

    position: np.ndarray
    from_neck: np.ndarray
    velocity: np.ndarray

    @cached_property
    def speed(self) -> np.ndarray:
        return np.linalg.norm(self.velocity, axis=1)


class BodyMotion:
    """The body's joints, in shoulder widths."""

    def __init__(self, motion: Motion) -> None:
        self.motion, pixels, time = motion, motion.measured(BODY.name), motion.time
        self._joints: dict[int, JointMotion] = {}
        self.scale = np.full(len(time), np.nan)
        """The frontal shoulder width in pixels: one value for each shot."""
        for shot in runs_of(np.ones(len(time), bool), np.diff(motion.shot, prepend=-1) != 0):
            self.scale[shot] = body_scale(pixels[shot])
        self.xy = pixels / self.scale[:, None, None]
        self.jumps = self._jumps()
        """(frames, joints): where a joint is suddenly elsewhere. Such errors count as gaps."""
        self.xy[self.jumps] = np.nan
        self.neck = neck_of(self.xy)
        for run in runs_of(np.ones(len(time), bool), motion.breaks):
            # Interpolate the neck while a hand hides a shoulder.
            if (seen := np.isfinite(self.neck[run, 0])).any():
                for axis in self.neck[run].T:
                    axis[:] = np.interp(time[run], time[run][seen], axis[seen])

    def _jumps(self) -> np.ndarray:
        steps = np.linalg.norm(np.diff(self.xy, axis=0, prepend=self.xy[:1]), axis=-1)
        far_apart = np.diff(self.motion.time, prepend=0) > _LONGEST_JUMP_SECONDS
        steps[self.motion.breaks | far_apart] = 0
        padded = np.pad(steps, ((1, 1), (0, 0)))
        beside = np.fmax(np.fmax(padded[:-2], padded[2:]), 0)
        return (steps > _LEAST_JUMP_WIDTHS) & (steps > 4 * beside)

    def joint(self, index: int) -> JointMotion:
        if index not in self._joints:
            xy = self.xy[:, index]
            self._joints[index] = JointMotion(xy, xy - self.neck, self.motion.rates(xy)[0])
        return self._joints[index]


def motions_in(tracks: Tracks) -> list[Motion]:
    return [Motion(tracks, person) for person in tracks.people.tolist()]
