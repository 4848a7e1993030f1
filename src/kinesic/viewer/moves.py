"""The ways of moving one person's points over frames. Each gives an edit, and saves nothing."""

import itertools
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from kinesic.core.channels import BODY, Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.skeleton import JOINTS, RIGHT_WITHIN, box_of
from kinesic.results.corrections.edit import (
    BRIDGED,
    DERIVED_CONFIDENCE,
    EMPTIED,
    FOLLOWED,
    MOVE,
    PLACED,
    SWAPPED,
    Edit,
    cells_for,
    cells_of,
    moved_points,
    points_by_name,
    seen_rows,
    series_at,
)
from kinesic.results.corrections.find import Outcome
from kinesic.results.corrections.limbs import hanging_on, is_left_behind, other_sides
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import Segment, Tracks
from kinesic.viewer.footage import Footage
from kinesic.viewer.parts import PartTracker

if TYPE_CHECKING:
    from kinesic.body.estimate import BodyEstimator

_FARTHEST_PIXELS = 2**16
_FOLLOWED_SECONDS, _LONGEST_LOOK_SECONDS = 4.0, 30.0
"""Without a span, and the most for which an edit waits on the pictures."""
_FINE_WIDTHS = 0.4
"""The size of the surroundings by which a finger or a point of the face is followed."""
_ROWS_FOR_WIDTH = 15


@dataclass(frozen=True)
class Moves:
    """`first`, `last` and `index` are indices of the timeline."""

    outcome: Outcome[Tracks]
    person: int
    joint: str
    footage: Footage | None = None
    part_tracker: PartTracker | None = None

    @property
    def tracks(self) -> Tracks:
        return self.outcome.tracks

    def placed(self, index: int, xy: tuple[float, float]) -> Edit:
        if not np.abs(xy).max() < _FARTHEST_PIXELS:
            raise KinesicError("a joint must lie in the picture")
        return self._moved(np.array([index]), cells_for(np.array([xy], float)), PLACED)

    def emptied(self, first: int, last: int, whole_part: bool = False) -> Edit:
        """`whole_part` takes the hand that the joint is a point of, or that hangs on it."""
        names = [self.joint]
        if whole_part:
            parts = [self._channel] if self._channel.anchor else hanging_on(self.tracks, self.joint)
            if not (names := [name for part in parts for name in part.skeleton.names]):
                raise KinesicError("choose a wrist that has a hand, or a point of that hand")
        indices = self._seen_between(first, last)
        if not any(np.isfinite(self._point(name, indices).values).any() for name in names):
            raise KinesicError("that is empty there already")
        cells = dict.fromkeys(names, cells_for(np.full((len(indices), 2), np.nan)))
        return moved_points(self.tracks, self.person, indices, cells, EMPTIED)

    def swapped(self, first: int, last: int) -> Edit:
        """Only this joint and its mirror, with what hangs on them."""
        mirror = other_sides(self.tracks, body_only=True)
        if self.joint not in mirror or self._channel.anchor:
            raise KinesicError("choose a left or a right joint of the body")
        names = [self.joint]
        names += [n for part in hanging_on(self.tracks, self.joint) for n in part.skeleton.names]
        names = [own for name in names if name in mirror for own in (name, mirror[name])]
        indices = self._seen_between(first, last)
        cells = {name: cells_of(self._point(mirror[name], indices)) for name in names}
        return moved_points(self.tracks, self.person, indices, cells, SWAPPED)

    def bridged(self, first: int, last: int) -> Edit:
        """Straight lines between the two ends, and through whatever the user placed in between.

        If the ends are one frame, the other end is the nearest in which the joint was placed.
        """
        placed = self._placed_indices()
        if first == last:
            if not len(others := placed[placed != first]):
                raise KinesicError("mark a span first, or place the joint at both of its ends")
            first, last = sorted([first, int(others[np.abs(others - first).argmin()])])
        indices = np.arange(first, last + 1)
        cells, time = cells_of(self._point(self.joint, indices))[:, :4], self.tracks.time[indices]
        if len(indices) < 3:
            raise KinesicError("there is no frame between those ends")
        if self.tracks.shot[first] != self.tracks.shot[last]:
            raise KinesicError("there is a cut between those ends")
        for end in indices[[0, -1]][np.isnan(cells[[0, -1], 0])]:
            raise KinesicError(f"place the joint in frame {self.tracks.frame[end]} first")
        is_key = np.isin(indices, [first, last, *placed]) & np.isfinite(cells[:, 0])
        xy = np.column_stack([np.interp(time, time[is_key], x) for x in cells[is_key, :2].T])
        return self._moved(indices[~is_key], cells_for(xy[~is_key], DERIVED_CONFIDENCE), BRIDGED)

    def followed(self, index: int, way: int, end: int | None) -> tuple[Edit, str]:
        """From `index` to `end`, or in the direction `way` until it meets the tracks again.

        Returns:
            The edit, and why it goes no further.
        """
        from kinesic.viewer.follow import Ending, Follower, Step

        if self.footage is None or (picture := self.footage.image(index)) is None:
            raise KinesicError("following needs the recording's picture: pass --recording")
        start = self._point(self.joint, np.array([index])).values[0, :2].astype(float)
        if np.isnan(start).any():
            raise KinesicError("place the joint in this frame first")
        indices, ending = self._onwards(index, way, end)
        tracked = self._point(self.joint, indices).values[:, :2]
        poses = self._body(indices).values
        steps = map(Step, map(self.footage.image, indices.tolist()), tracked, poses)
        width = self._width_near(index)
        follower = Follower(_FINE_WIDTHS * width)
        if self._channel.name == BODY.name:
            # The network would take back a small correction of what it says.
            is_refined = index in self._placed_indices() and any(
                np.linalg.norm(tracked[:1] - start, axis=1) < RIGHT_WITHIN * width
            )
            estimator = None if is_refined else _estimator()
            follower = Follower(width, JOINTS.index(self.joint), estimator)
        xy, why = follower.follow(start, picture, steps, until_met=end is None)
        if not len(xy):
            reasons = {Ending.MET: "the tracks agree with it there", Ending.LOST: "it is lost"}
            raise KinesicError(f"nothing to follow in the next frame: {reasons.get(why, ending)}")
        cells = cells_for(xy, DERIVED_CONFIDENCE)[::way]
        edit = self._moved(indices[: len(xy)][::way], cells, FOLLOWED)
        return edit, f"up to {ending}" if why == Ending.END else why

    def _onwards(self, index: int, way: int, end: int | None) -> tuple[np.ndarray, str]:
        """The frames that may be followed, and what ends them."""
        time, shot = self.tracks.time, self.tracks.shot
        stop = (len(time) if way > 0 else -1) if end is None else end + way
        indices = np.arange(index + way, stop, way)
        seconds = _FOLLOWED_SECONDS if end is None else _LONGEST_LOOK_SECONDS
        limits = {
            "the end of the recording" if end is None else "the end of the span": indices < 0,
            "a cut": shot[indices] != shot[index],
            "a frame in which you placed it": np.isin(indices, self._placed_indices()),
            f"its limit of {seconds:g} s at a time": np.abs(time[indices] - time[index]) > seconds,
        }
        counts = {why: int(np.append(is_past, True).argmax()) for why, is_past in limits.items()}
        why = min(counts, key=counts.__getitem__)
        return indices[: counts[why]], why

    def _moved(self, indices: np.ndarray, cells: np.ndarray, method: str) -> Edit:
        points = {self.joint: cells} | self._parts_at(indices, cells)
        return moved_points(self.tracks, self.person, indices, points, method)

    def _parts_at(self, indices: np.ndarray, cells: np.ndarray) -> dict[str, np.ndarray]:
        """The points that hang on the joint, looked for anew wherever it leaves them behind."""
        channels = hanging_on(self.tracks, self.joint)
        seconds = self.tracks.time[indices[-1]] - self.tracks.time[indices[0]]
        if not (self.part_tracker and channels and seconds <= _LONGEST_LOOK_SECONDS):
            return {}
        body, joint = self._body(indices), JOINTS.index(self.joint)
        parts = [self._own(self.tracks.series[channel.name], indices) for channel in channels]
        is_due = [
            ~part.is_seen
            | is_left_behind(part.values, body.values[:, joint], cells[:, :2], body.values)
            for part in parts
        ]
        if not np.any(is_due):
            return {}
        body.values[:, joint], body.confidence[:, joint] = cells[:, :2], cells[:, 2]
        found = self.part_tracker.with_channels(self._alone(indices, body), channels).series
        points: dict[str, np.ndarray] = {}
        for channel, part, rows in zip(channels, parts, is_due, strict=True):
            if (
                channel.name in found
                and found[channel.name].channel.value_shape == channel.value_shape
            ):
                part[rows] = found[channel.name][indices[rows] - indices[0]]
                points |= {n: cells_of(part[:, at]) for at, n in enumerate(channel.skeleton.names)}
        return points

    def _alone(self, indices: np.ndarray, body: Series) -> Tracks:
        """Tracks of only this body, from the first of these frames to the last."""
        tracks, frames = self.tracks, slice(indices[0], indices[-1] + 1)
        timeline = Timeline(tracks.frame[frames], tracks.time[frames], tracks.shot[frames])
        segment = Segment(0, indices - indices[0], [body])
        return Tracks.from_segments(timeline, [BODY], [segment], tracks.metadata)

    @cached_property
    def _points(self) -> dict[str, Series]:
        return points_by_name(self.tracks)

    @cached_property
    def _channel(self) -> Points:
        channels = (channel for channel, _ in points_among(self.tracks.series.values()))
        return next(channel for channel in channels if self.joint in channel.skeleton.names)

    def _own(self, series: Series, indices: np.ndarray) -> Series:
        return series_at(self.tracks, series, self.person, indices)

    def _point(self, name: str, indices: np.ndarray) -> Series:
        return self._own(self._points[name], indices)

    def _body(self, indices: np.ndarray) -> Series:
        body = self.tracks.series.get(BODY.name)
        return self._own(body, indices) if body else Series.empty(BODY, len(indices))

    def _seen_between(self, first: int, last: int) -> np.ndarray:
        if not len(rows := seen_rows(self.tracks, self.person, first, last)):
            raise KinesicError(f"person {self.person} is not tracked there")
        return self.tracks.row_frame[rows]

    def _placed_indices(self) -> np.ndarray:
        """Where the joint is still as the user placed it."""
        tracks, placed = self.tracks, np.zeros(len(self.tracks.row_frame), bool)
        for edit, rows, points in self.outcome.applied:
            if self.joint in points:
                placed[rows] = (edit.action, edit.method, points[0]) == (MOVE, PLACED, self.joint)
        return tracks.row_frame[placed & (tracks.row_person == self.person)]

    def _width_near(self, index: int) -> float:
        seen = self.tracks.row_frame[seen_rows(self.tracks, self.person)]
        poses = self._body(seen[np.abs(seen - index).argsort()]).values
        widths = (width for pose in poses if (width := box_of(pose)[2]) > 1)
        if not (nearest := list(itertools.islice(widths, _ROWS_FOR_WIDTH))):
            raise KinesicError("following needs the person's size: place both shoulders first")
        return float(np.median(nearest))


@cache
def _estimator() -> "BodyEstimator":
    from kinesic.body.estimate import BodyEstimator

    return BodyEstimator.open()
