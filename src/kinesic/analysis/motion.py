"""One person's channels over time, with their gaps made plain."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.kinematics import Sampling, derivatives, norms
from kinesic.analysis.repeats import true_frames
from kinesic.analysis.scale import scale_over_shot
from kinesic.analysis.spans import Spans, at_frames
from kinesic.analysis.trunk import trunk_of
from kinesic.core.blocks import blocks
from kinesic.core.channels import BODY, HEAD
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.core.skeleton import JOINTS
from kinesic.results.tracks import Tracks

Frames = slice | np.ndarray
_ALL = slice(None)
_BLOCK_FRAMES, _MARGIN_FRAMES = 16_384, 512
_ROUNDING_SECONDS = 6e-4
"""Annotation tools store milliseconds."""
_GAP_STEPS, _GAP_SECONDS = 2.5, 0.21
"""A step between two frames is a gap if it is longer than both."""
_LEAST_JUMP_WIDTHS, _LONGEST_JUMP_SECONDS = 0.3, 0.07


class Motion:
    """Over a person's true frames. Repeats are left out, and an absence is one empty frame.

    It keeps no copy of a channel, and works by blocks, so that ten hours fit in a laptop.
    """

    def __init__(self, tracks: Tracks, person: int) -> None:
        self.tracks, self.person = tracks, person
        rows = tracks.rows_of(person).astype(np.int32)
        if tracks.files is not None:
            raise KinesicError("unrelated pictures have no motion: track without --stills")
        self.frames = tracks.row_frame[rows].astype(np.int32)
        """For each of the person's rows, its index in the tracks' timeline."""
        usual = 1 / tracks.timeline.rate
        self._index, self._rows, self.filmed = self._true_frames(rows, usual)
        """`filmed` is when each frame was taken, which is up to half a stored frame from `time`."""
        self.shot = tracks.shot[self._index].astype(np.int32)
        self.time = tracks.time[self._index]
        if np.array_equal(self.time, self.filmed):
            self.filmed = self.time
        last_shown = tracks.time[np.append(self._index[1:] - 1, self.frames[-1])]
        self.ends = np.append(self.time[1:], last_shown[-1] + usual)
        """When each frame stops being shown."""
        gaps = _is_gap(self.ends - last_shown, usual)
        self.ends[gaps] = last_shown[gaps] + usual
        self.breaks = np.append(True, gaps[:-1] | (np.diff(self.shot) != 0))
        """True at each frame that follows a gap or a cut."""

    def _true_frames(self, rows: np.ndarray, usual: float) -> tuple[np.ndarray, ...]:
        """For each: its index in the timeline, its row or -1 in an absence, and its true time."""
        time, is_same = self.tracks.time, self._is_same(rows, usual)
        kept, filmed = true_frames(time[self.frames], is_same, usual)
        index, absences = self.frames[kept], self.frames[:-1][np.diff(self.frames) > 1] + 1
        places = np.searchsorted(index, absences)
        return (
            np.insert(index, places, absences),
            np.insert(rows[kept], places, -1),
            np.insert(filmed, places, time[absences]),
        )

    def _is_same(self, rows: np.ndarray, usual: float) -> np.ndarray:
        """Whether each row goes on from the one before with exactly its values."""
        time, shot = self.tracks.time[self.frames], self.tracks.shot[self.frames]
        same = (np.diff(self.frames) == 1) & (np.diff(shot) == 0) & ~_is_gap(np.diff(time), usual)
        for series, block in itertools.product(self.tracks.series.values(), blocks(len(same))):
            at = block.start + np.flatnonzero(same[block])
            before, after = series.values[rows[at]], series.values[rows[at + 1]]
            equal = (before == after) | np.isnan(before) & np.isnan(after)
            same[at] = equal.all(axis=tuple(range(1, equal.ndim)))
        return np.append(False, same)

    def blocks(self) -> Iterator[slice]:
        return blocks(len(self.time), _BLOCK_FRAMES)

    def with_margin(self, frames: slice) -> tuple[slice, slice]:
        """The frames that derivatives over `frames` depend on, and where `frames` are in those."""
        start, stop, _ = frames.indices(len(self.time))
        first = max(start - _MARGIN_FRAMES, 0)
        wide = slice(first, min(stop + _MARGIN_FRAMES, len(self.time)))
        return wide, slice(start - first, stop - first)

    def shown_at(self, frame_index: np.ndarray) -> np.ndarray:
        """The true frame that is shown at each of these indices of the timeline."""
        return np.searchsorted(self._index, frame_index, "right") - 1

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each true frame to one for each of the person's rows."""
        if np.array_equal(self._index, self.frames):
            return values
        return values[self.shown_at(self.frames)]

    def series(self, name: str, frames: Frames = _ALL) -> Series:
        """A copy of a channel, with (frames,) as its leading axis."""
        whole, rows = self.tracks.series[name], self._rows[frames]
        arrays = (whole.values, whole.confidence, whole.filled)
        series = Series(whole.channel, *(array.take(rows, axis=0) for array in arrays))
        series[rows < 0] = Series.empty(whole.channel, 1)
        return series

    def measured(self, name: str, frames: Frames = _ALL, points: Any = _ALL) -> np.ndarray:
        """A channel's values, or those of some of its points, without any that were filled in."""
        whole, rows = self.tracks.series[name], self._rows[frames]
        values = _taken(whole.values, rows, points)
        values[np.nonzero(_taken(whole.filled, rows, points))] = values[rows < 0] = np.nan
        return values

    def is_given(self, name: str, frames: Frames, point: int) -> np.ndarray:
        """Whether the tracks have a value for a point, be it measured or filled in."""
        rows = self._rows[frames]
        return (rows >= 0) & np.isfinite(self.tracks.series[name].values[rows, point, 0])

    def confidence(self, name: str, points: int | Sequence[int] | None = None) -> np.ndarray:
        """(frames,): a channel's, or the mean of some of its points. 0 where unseen or filled."""
        whole, chosen = self.tracks.series[name], _ALL if points is None else points
        confidence = np.empty(len(self.time), np.float32)
        for block in self.blocks():
            values = _taken(whole.confidence, rows := self._rows[block], chosen)
            values[_taken(whole.filled, rows, chosen) | np.isnan(values)] = values[rows < 0] = 0
            confidence[block] = values.reshape(len(values), -1).mean(axis=1)
        return confidence

    @cached_property
    def body(self) -> "BodyMotion | None":
        return BodyMotion(self) if BODY.name in self.tracks.series else None

    @cached_property
    def head_rotation(self) -> np.ndarray | None:
        """(frames, 3, 3), whichever estimator or part measured it."""
        return self.measured(HEAD.name) if HEAD.name in self.tracks.series else None

    def forget(self) -> None:
        """Free what can be worked out again."""
        vars(self).pop("head_rotation", None)
        if self.body:
            self.body.forget()

    def sampling(self, frames: slice) -> Sampling:
        return Sampling(self.filmed[frames], self.breaks[frames])

    def rates(self, values: np.ndarray, orders: int = 1) -> np.ndarray:
        """Derivatives of (frames, dimensions), from the first on. None reaches across a gap."""
        rates = np.empty((orders, *values.shape), np.float32)
        for block in self.blocks():
            wide, inner = self.with_margin(block)
            rates[:, block] = derivatives(self.sampling(wide), values[wide], orders)[:, inner]
        return rates

    def seconds(self, spans: Spans) -> np.ndarray:
        """How long each lasts. None may be empty."""
        return self.ends[spans.stops - 1] - self.time[spans.starts]

    def spans_of(self, start: np.ndarray, end: np.ndarray) -> Spans:
        """The frames that are shown between these times, for more than a rounding error."""
        starts = np.searchsorted(self.ends, start + _ROUNDING_SECONDS)
        last = np.maximum(end - _ROUNDING_SECONDS, start + _ROUNDING_SECONDS)
        return Spans(starts, np.maximum(np.searchsorted(self.time, last), starts))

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
        return self.spans_of(np.array([event.start]), np.array([event.end])).slices()[0]


def _is_gap(steps: np.ndarray, usual: float) -> np.ndarray:
    return steps > max(_GAP_STEPS * usual, _GAP_SECONDS)


def _taken(array: np.ndarray, rows: np.ndarray, points: Any) -> np.ndarray:
    if isinstance(points, slice):
        return array.take(rows, axis=0)
    if np.ndim(points):
        return np.stack([array[:, point][rows] for point in points], axis=1)
    return array[:, points][rows]


@dataclass(frozen=True)
class JointMotion:
    """Arrays of shape (frames, 2), in shoulder widths and seconds. NaN where it was not seen."""

    body: "BodyMotion"
    index: int
    position: np.ndarray
    """From the neck."""
    velocity: np.ndarray

    @cached_property
    def speed(self) -> np.ndarray:
        return norms(self.velocity)

    @property
    def in_picture(self) -> np.ndarray:
        """Still if only the trunk moves."""
        return self.body.in_picture(self.body.pixels_of(self.index))


class BodyMotion:
    """The body's joints against its trunk, so that the camera's movement does not count."""

    def __init__(self, motion: Motion) -> None:
        self.motion, count = motion, len(motion.time)
        self._joints: dict[int, JointMotion] = {}
        self.scale = np.full(count, np.nan, np.float32)
        """The frontal shoulder width in pixels."""
        for shot in runs_of(np.ones(count, bool), np.diff(motion.shot, prepend=-1) != 0):
            self.scale[shot] = scale_over_shot(motion.time[shot], partial(self._in_shot, shot))
        self.jumps = np.zeros((count, len(JOINTS)), bool)
        """(frames, joints): where a joint is suddenly elsewhere. Such errors count as gaps."""
        self._neck, self._roll = np.empty((count, 2), np.float32), np.empty(count, np.float32)
        for block in motion.blocks():
            wide, inner = motion.with_margin(block)
            pixels = motion.measured(BODY.name, wide)
            pixels[jumps := self._jumps(pixels, wide)] = np.nan
            neck, roll = trunk_of(motion.time[wide], pixels, motion.breaks[wide])
            self.jumps[block], self._neck[block] = jumps[inner], neck[inner]
            self._roll[block] = roll[inner]
        self.has_neck = np.isfinite(self._neck[:, 0])
        """Where it is false, positions are from the picture's corner."""
        self._neck[~self.has_neck] = 0

    def _in_shot(self, shot: slice, frames: np.ndarray) -> np.ndarray:
        return self.motion.measured(BODY.name, shot.start + frames)

    def _jumps(self, pixels: np.ndarray, frames: slice) -> np.ndarray:
        steps = norms(np.diff(pixels, axis=0, prepend=pixels[:1])) / self.scale[frames, None]
        far_apart = np.diff(self.motion.filmed[frames], prepend=0) > _LONGEST_JUMP_SECONDS
        steps[self.motion.breaks[frames] | far_apart] = 0
        padded = np.pad(steps, ((1, 1), (0, 0)))
        beside = np.fmax(np.fmax(padded[:-2], padded[2:]), 0)
        return (steps > _LEAST_JUMP_WIDTHS) & (steps > 4 * beside)

    def pixels_of(self, joints: Any = _ALL, frames: Frames = _ALL) -> np.ndarray:
        """A copy of one joint, a list of them or all, without what was filled in or jumped."""
        pixels = self.motion.measured(BODY.name, frames, joints)
        pixels[np.nonzero(self.jumps[frames][:, joints])] = np.nan
        return pixels

    @property
    def pixels(self) -> np.ndarray:
        """(frames, joints, 2), as a new copy."""
        return self.pixels_of()

    def against_trunk(self, pixels: np.ndarray, frames: Frames = _ALL) -> np.ndarray:
        """One point's (frames, axes), in shoulder widths from the neck."""
        x, y = (pixels[:, axis] - self._neck[frames, axis] for axis in (0, 1))
        cos, sin = np.cos(self._roll[frames]), np.sin(self._roll[frames])
        upright = [x * cos + y * sin, y * cos - x * sin, *pixels.T[2:]]
        return (np.array(upright) / self.scale[frames]).T

    def in_picture(self, pixels: np.ndarray, frames: slice = _ALL) -> np.ndarray:
        """One point's (frames, 2), in shoulder widths from no fixed origin."""
        path = np.array(pixels.T, np.float32, order="C")
        for axis in path:
            steps = np.diff(axis, prepend=axis[:1]) / self.scale[frames]
            np.copyto(axis, np.nancumsum(steps, dtype=float), where=np.isfinite(axis))
        return path.T

    def joint(self, index: int) -> JointMotion:
        if index not in self._joints:
            position = self.against_trunk(self.pixels_of(index))
            self._joints[index] = JointMotion(self, index, position, self.motion.rates(position)[0])
        return self._joints[index]

    def forget(self, *joints: int) -> None:
        """Free these joints' motions, or those of all."""
        for joint in joints or list(self._joints):
            self._joints.pop(joint, None)


def motions_in(tracks: Tracks) -> list[Motion]:
    return [Motion(tracks, person) for person in tracks.people.tolist()]
