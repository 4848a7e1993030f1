"""One correction, with the poses by which its person is found in other tracks."""

import secrets
import time
from dataclasses import dataclass, field

import numpy as np

from kinesic.core.channels import BODY
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.skeleton import JOINTS
from kinesic.results.tracks import Tracks

MOVE, SWAP = "move", "swap"
_STEPS_AROUND = {MOVE: np.array([1]), SWAP: 2 ** np.arange(9)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit:
    action: str
    person: int
    """In the tracks that were edited. It counts only if there is no pose to go by."""
    frames: np.ndarray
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
    recording: str = ""
    """Its fingerprint, if that was known."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    made: float = field(default_factory=time.time)
    """Seconds since 1970, which order the edits of several files. 0 in version 1."""
    undone: bool = False
    """Such an edit is kept, to take it out of tracks that were saved with it."""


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


def poses_at(tracks: Tracks, rows: np.ndarray) -> np.ndarray:
    if BODY.name not in tracks.series:
        return np.full((len(rows), len(JOINTS), 2), np.nan)
    return tracks.series[BODY.name].values[rows].astype(float)


def moved(
    tracks: Tracks, person: int, frame_index: int, joint: str, xy: tuple[float, float] | None
) -> Edit:
    rows = np.flatnonzero((tracks.row_person == person) & (tracks.row_frame == frame_index))
    values = np.array([[[np.nan] * 3 + [0] if xy is None else [*xy, 1, 0]]], float)
    replaced = cells_of(points_by_name(tracks)[joint][rows])[:, None]
    return _edit(MOVE, tracks, person, rows, [joint], values, replaced)


def swapped(tracks: Tracks, person: int, first: int, last: int) -> Edit:
    """Left and right exchanged, from one index of the timeline to another."""
    rows = _seen_rows(tracks, person)
    rows = rows[(tracks.row_frame[rows] >= first) & (tracks.row_frame[rows] <= last)]
    nothing = np.empty((len(rows), 0, 4))
    return _edit(SWAP, tracks, person, rows, [], nothing, nothing)


def _seen_rows(tracks: Tracks, person: int) -> np.ndarray:
    return np.flatnonzero((tracks.row_person == person) & tracks.row_is_seen)


def _edit(
    action: str,
    tracks: Tracks,
    person: int,
    rows: np.ndarray,
    joints: list[str],
    values: np.ndarray,
    replaced: np.ndarray,
) -> Edit:
    if not len(rows):
        raise KinesicError(f"person {person} is not tracked there")
    seen, steps = _seen_rows(tracks, person), _STEPS_AROUND[action]
    before, after = seen[seen < rows[0]], seen[seen > rows[-1]]
    around = np.concatenate([side[steps[steps <= len(side)] - 1] for side in (before[::-1], after)])
    return Edit(
        action=action,
        person=person,
        frames=tracks.frame[tracks.row_frame[rows]],
        times=tracks.time[tracks.row_frame[rows]],
        poses=poses_at(tracks, rows),
        frames_around=tracks.frame[tracks.row_frame[around]],
        poses_around=poses_at(tracks, around),
        joints=joints,
        values=values,
        replaced=replaced,
        recording=tracks.metadata.fingerprint,
    )
