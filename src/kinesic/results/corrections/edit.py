"""One correction, with the poses by which its person is found in other tracks."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinesic.core.channels import BODY
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.skeleton import JOINTS
from kinesic.results.corrections.rows import empty_rows
from kinesic.results.tracks import Tracks

MOVE, SWAP = "move", "swap"
MERGE, SPLIT, EXCHANGE, DELETE = PEOPLE_ACTIONS = "merge", "split", "exchange", "delete"
PLACED, EMPTIED, BRIDGED, FOLLOWED, SWAPPED = METHODS = (
    "placed", "emptied", "bridged", "followed", "swapped",
)  # fmt: skip
DERIVED_CONFIDENCE = 0.9
"""Of a point that was bridged or followed from one that the user placed, which has 1."""
_STEPS_AROUND = {MOVE: np.array([1]), SWAP: 2 ** np.arange(9)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Trail:
    """Where somebody was, in little space, since an edit of people may cover hours."""

    frames: np.ndarray
    necks: np.ndarray
    """(frames, 2)."""
    reach: float
    """Pixels from a neck within which other tracks have the same person."""
    crowded_frames: np.ndarray
    other_necks: np.ndarray
    """In those frames, the nearest other person, who must not be taken for this one."""
    frames_around: np.ndarray
    poses_around: np.ndarray
    """The same person in some frames that the edit leaves alone."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit:
    action: str
    person: int
    """In the tracks that were edited. It counts only if there is no pose to go by."""
    frames: np.ndarray
    """For an edit of people, only the first and the last."""
    times: np.ndarray
    poses: np.ndarray
    """(frames, joints, 2): the person before the edit."""
    frames_around: np.ndarray
    poses_around: np.ndarray
    """The same person in some frames before and after."""
    joints: list[str]
    """The points that a move places, of any channel."""
    values: np.ndarray
    """(frames, points, 4 or 5): their `cells_of` after the move. NaN empties a point."""
    replaced: np.ndarray
    """The same before the move."""
    method: str = PLACED
    """How a move came by its values."""
    other: int = 0
    """For an edit of people: the number that it gave to the person."""
    trails: tuple[Trail, ...] = ()
    """For an edit of people: that of `person`, and of `other` in a merge or an exchange."""
    recording: str = ""
    """Its fingerprint, if that was known."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    made: float = field(default_factory=time.time)
    """Seconds since 1970, which order the edits of several files. 0 in version 1."""
    undone: bool = False
    """Such an edit is kept, to take it out of tracks that were saved with it."""
    undone_at: float = 0.0
    """On the clock of `made`. The edit that was undone last is redone first."""


def points_by_name(tracks: Tracks) -> dict[str, Series]:
    """Every point of every channel, over all rows. They share the memory of the tracks."""
    return {
        name: series[:, index]
        for channel, series in points_among(tracks.series.values())
        for index, name in enumerate(channel.skeleton.names)
    }


def cells_of(point: Series) -> np.ndarray:
    """(rows, 4 or 5): x, y, confidence, 1 if filled in, and z."""
    xy, depth = point.values[:, :2], point.values[:, 2:]
    return np.column_stack([xy, point.confidence, point.filled, depth]).astype(float)


def cells_for(xy: np.ndarray, confidence: Any = 1.0) -> np.ndarray:
    """(frames, 4), for a point that a move puts at these pixels, or empties where they are NaN."""
    return np.column_stack([xy, confidence + 0 * xy[:, 0], np.zeros(len(xy))])


def poses_at(tracks: Tracks, rows: np.ndarray) -> np.ndarray:
    if BODY.name not in tracks.series:
        return np.full((len(rows), len(JOINTS), 2), np.nan)
    return tracks.series[BODY.name].values[rows].astype(float)


def series_at(tracks: Tracks, series: Series, person: int, indices: np.ndarray) -> Series:
    """A copy of a person's rows at these indices of the timeline, empty where they have none."""
    own = tracks.rows_of(person)
    rows = own[np.searchsorted(tracks.row_frame[own], indices).clip(max=len(own) - 1)]
    empty_rows(copy := series[rows], tracks.row_frame[rows] != indices)
    return copy


def seen_rows(tracks: Tracks, person: int, first: int = 0, last: float = np.inf) -> np.ndarray:
    """From one index of the timeline to another."""
    within = (tracks.row_frame >= first) & (tracks.row_frame <= last)
    return np.flatnonzero((tracks.row_person == person) & within & tracks.row_is_seen)


def rows_around(before: np.ndarray, after: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.concatenate([side[steps[steps <= len(side)] - 1] for side in (before[::-1], after)])


def moved(
    tracks: Tracks, person: int, frame_index: int, joint: str, xy: tuple[float, float] | None
) -> Edit:
    cells = cells_for(np.array([xy or (np.nan, np.nan)], float))
    method = EMPTIED if xy is None else PLACED
    return moved_points(tracks, person, np.array([frame_index]), {joint: cells}, method)


def moved_points(
    tracks: Tracks, person: int, indices: np.ndarray, cells: Mapping[str, np.ndarray], method: str
) -> Edit:
    """Points by name, with their cells at these indices of the timeline."""
    points = points_by_name(tracks)
    before = [cells_of(series_at(tracks, points[name], person, indices)) for name in cells]
    values, replaced = _side_by_side(list(cells.values())), _side_by_side(before)
    fields = {"joints": list(cells), "values": values, "replaced": replaced, "method": method}
    return edit_of(MOVE, tracks, person, indices, **fields)


def swapped(tracks: Tracks, person: int, first: int, last: int) -> Edit:
    """Left and right exchanged, from one index of the timeline to another."""
    return edit_of(SWAP, tracks, person, tracks.row_frame[seen_rows(tracks, person, first, last)])


def edit_of(action: str, tracks: Tracks, person: int, indices: np.ndarray, **fields: Any) -> Edit:
    if not len(indices):
        raise KinesicError(f"person {person} is not tracked there")
    seen, steps = seen_rows(tracks, person), _STEPS_AROUND.get(action, np.zeros(0, int))
    at = tracks.row_frame[seen]
    around = rows_around(seen[at < indices[0]], seen[at > indices[-1]], steps)
    poses, nothing = np.full((len(indices), len(JOINTS), 2), np.nan), np.empty((len(indices), 0, 4))
    if BODY.name in tracks.series:
        poses[:] = series_at(tracks, tracks.series[BODY.name], person, indices).values
    defaults: dict[str, Any] = {"joints": [], "values": nothing, "replaced": nothing}
    return Edit(
        action=action,
        person=person,
        frames=tracks.frame[indices],
        times=tracks.time[indices],
        poses=poses,
        frames_around=tracks.frame[tracks.row_frame[around]],
        poses_around=poses_at(tracks, around),
        recording=tracks.metadata.fingerprint,
        **defaults | fields,
    )


def _side_by_side(cells: list[np.ndarray]) -> np.ndarray:
    """(frames, points, 4 or 5). A point without a depth gets NaN, if another has one."""
    joined = np.full((len(cells[0]), len(cells), max(own.shape[1] for own in cells)), np.nan)
    for column, own in enumerate(cells):
        joined[:, column, : own.shape[1]] = own
    return joined
