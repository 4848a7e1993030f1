"""One person's channels over time, with their gaps made plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.kinematics import derivatives
from kinesic.analysis.repeats import true_frames
from kinesic.analysis.scale import scale_over_shot
from kinesic.analysis.spans import Spans, at_frames
from kinesic.analysis.trunk import neck_path, roll_of
from kinesic.core.channels import BODY, HEAD
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.results.tracks import Tracks

_GAP_STEPS, _GAP_SECONDS = 2.5, 0.21
"""A step between two frames is a gap if it is longer than both."""
_LEAST_JUMP_WIDTHS, _LONGEST_JUMP_SECONDS = 0.3, 0.07


class Motion:
    """Over a person's true frames. Repeats are left out, and an absence is one empty frame."""

    def __init__(self, tracks: Tracks, person: int) -> None:
        self.tracks, self.person, rows = tracks, person, tracks.rows_of(person)
        if tracks.files is not None:
            raise KinesicError("unrelated pictures have no motion: track without --stills")
        self.frames = tracks.row_frame[rows]
        """For each of the person's rows, its index in the tracks' timeline."""
        usual = 1 / tracks.timeline.rate
        kept, filmed = true_frames(tracks.time[self.frames], self._is_same(rows, usual), usual)
        absences = self.frames[:-1][np.diff(self.frames) > 1] + 1
        self._index = np.union1d(self.frames[kept], absences)
        self._rows, self._row_frames = rows[kept], np.searchsorted(self._index, self.frames[kept])
        self.time, self.shot = tracks.time[self._index], tracks.shot[self._index]
        self.filmed = self.time.copy()
        """When each frame was taken, which is up to half a stored frame from `time`."""
        self.filmed[self._row_frames] = filmed
        last_shown = tracks.time[np.append(self._index[1:] - 1, self.frames[-1])]
        following = np.append(self.time[1:], last_shown[-1] + usual)
        gaps = _is_gap(following - last_shown, usual)
        self.ends = np.where(gaps, last_shown + usual, following)
        """When each frame stops being shown."""
        self.breaks = np.append(True, gaps[:-1] | (np.diff(self.shot) != 0))
        """True at each frame that follows a gap or a cut."""

    def _is_same(self, rows: np.ndarray, usual: float) -> np.ndarray:
        """Whether each row goes on from the one before with exactly its values."""
        time, shot = self.tracks.time[self.frames], self.tracks.shot[self.frames]
        same = (np.diff(self.frames) == 1) & (np.diff(shot) == 0) & ~_is_gap(np.diff(time), usual)
        for series in self.tracks.series.values():
            values = series.values[rows].reshape(len(rows), -1)
            unseen = np.isnan(values)
            same &= ((values[1:] == values[:-1]) | unseen[1:] & unseen[:-1]).all(axis=1)
        return np.append(False, same)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each true frame to one for each of the person's rows."""
        if len(self._rows) == len(self.frames) == len(values):
            return values
        return values[np.searchsorted(self._index, self.frames, "right") - 1]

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

    def confidence(self, name: str, points: int | Sequence[int] | None = None) -> np.ndarray:
        """(frames,): a channel's, or the mean of some of its points. 0 where unseen or filled."""
        series, confidence = self.tracks.series[name], np.zeros(len(self.time), np.float32)
        chosen = np.s_[:] if points is None else np.s_[:, points]
        values = np.where(series.filled[chosen], 0, series.confidence[chosen])[self._rows]
        confidence[self._row_frames] = np.nan_to_num(values).reshape(len(values), -1).mean(axis=1)
        return confidence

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
            rates[:, run] = derivatives(self.filmed[run], values[run], orders)
        return rates

    def event(self, tier: str, label: str, frames: slice) -> Event:
        start, end = self.time[frames.start], self.ends[frames.stop - 1]
        return Event(self.person, tier, label, float(start), float(end))

    def events(
        self,
        tier: str,
        label: str | Sequence[str] | np.ndarray,
        runs: Spans | Sequence[slice],
        *,
        speed: np.ndarray,
        confidence: np.ndarray,
        clarity: float | Sequence[float] | np.ndarray = 1.0,
        hand: str | np.ndarray = "",
    ) -> list[Event]:
        """An event for each run of frames.

        Args:
            tier: Its name.
            label: One for all, or one for each run.
            runs: Of this motion's frames. None is empty.
            speed: (frames,). An event peaks where this is highest.
            confidence: (frames,) of the tracking, whose mean over a run is taken.
            clarity: How clearly each run passes its thresholds, by `events.clarity`.
            hand: One for all, or one for each run.
        """
        spans = runs if isinstance(runs, Spans) else Spans.of_slices(runs)
        fields = (
            np.array(label, object),
            self.time[spans.starts],
            self.ends[spans.stops - 1],
            np.nan_to_num(spans.mean(confidence) * np.asarray(clarity)),
            at_frames(self.time, spans.argmax(speed)),
            np.array(hand, object),
        )
        columns = (np.broadcast_to(values, len(spans)).tolist() for values in fields)
        return [Event(self.person, tier, *row) for row in zip(*columns, strict=True)]

    def frames_of(self, event: Event) -> slice:
        return slice(*np.searchsorted(self.time, [event.start - 1e-7, event.end - 1e-7]))


def _is_gap(steps: np.ndarray, usual: float) -> np.ndarray:
    return steps > max(_GAP_STEPS * usual, _GAP_SECONDS)


@dataclass(frozen=True)
class JointMotion:
    """Arrays of shape (frames, 2), in shoulder widths and seconds. NaN where it was not seen."""

    position: np.ndarray
    """From the neck."""
    velocity: np.ndarray
    in_picture: np.ndarray
    """Still if only the trunk moves."""

    @cached_property
    def speed(self) -> np.ndarray:
        return np.linalg.norm(self.velocity, axis=1)


class BodyMotion:
    """The body's joints against its trunk, so that the camera's movement does not count."""

    def __init__(self, motion: Motion) -> None:
        self.motion, self.pixels, time = motion, motion.measured(BODY.name), motion.time
        self._joints: dict[int, JointMotion] = {}
        self.scale = np.full(len(time), np.nan)
        """The frontal shoulder width in pixels."""
        for shot in runs_of(np.ones(len(time), bool), np.diff(motion.shot, prepend=-1) != 0):
            self.scale[shot] = scale_over_shot(time[shot], self.pixels[shot])
        self.jumps = self._jumps()
        """(frames, joints): where a joint is suddenly elsewhere. Such errors count as gaps."""
        self.pixels[self.jumps] = np.nan
        self._neck, self._roll = np.full((len(time), 2), np.nan), np.zeros(len(time))
        for run in runs_of(np.isfinite(self.pixels).any(axis=(1, 2)), motion.breaks):
            self._neck[run] = neck_path(time[run], self.pixels[run])
            self._roll[run] = roll_of(time[run], self.pixels[run], self._neck[run])
        self.has_neck = np.isfinite(self._neck[:, 0])
        """Where it is false, positions are from the picture's corner."""
        self._neck[~self.has_neck] = 0

    def _jumps(self) -> np.ndarray:
        steps = np.linalg.norm(np.diff(self.pixels, axis=0, prepend=self.pixels[:1]), axis=-1)
        steps = steps / self.scale[:, None]
        far_apart = np.diff(self.motion.filmed, prepend=0) > _LONGEST_JUMP_SECONDS
        steps[self.motion.breaks | far_apart] = 0
        padded = np.pad(steps, ((1, 1), (0, 0)))
        beside = np.fmax(np.fmax(padded[:-2], padded[2:]), 0)
        return (steps > _LEAST_JUMP_WIDTHS) & (steps > 4 * beside)

    def against_trunk(self, pixels: np.ndarray) -> np.ndarray:
        """One point's (frames, axes), in shoulder widths from the neck."""
        (x, y), cos, sin = (pixels[:, :2] - self._neck).T, np.cos(self._roll), np.sin(self._roll)
        upright = np.column_stack([x * cos + y * sin, y * cos - x * sin, pixels[:, 2:]])
        return upright / self.scale[:, None]

    def in_picture(self, pixels: np.ndarray) -> np.ndarray:
        """One point's (frames, 2), in shoulder widths from no fixed origin."""
        steps = np.diff(pixels, axis=0, prepend=pixels[:1]) / self.scale[:, None]
        return np.where(np.isnan(pixels), np.nan, np.nancumsum(steps, axis=0))

    def joint(self, index: int) -> JointMotion:
        if index not in self._joints:
            position = self.against_trunk(pixels := self.pixels[:, index])
            velocity = self.motion.rates(position)[0]
            self._joints[index] = JointMotion(position, velocity, self.in_picture(pixels))
        return self._joints[index]


def motions_in(tracks: Tracks) -> list[Motion]:
    return [Motion(tracks, person) for person in tracks.people.tolist()]
