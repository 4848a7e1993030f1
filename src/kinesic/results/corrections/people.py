"""Making the edits that merge, split, exchange and delete people."""

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.results.corrections.edit import (
    DELETE,
    EXCHANGE,
    MERGE,
    SPLIT,
    Edit,
    Trail,
    edit_of,
    poses_at,
    rows_around,
    seen_rows,
)
from kinesic.results.corrections.locate import nearest_of_each, necks_of, rows_in, widths_of
from kinesic.results.tracks import Tracks

_STEPS_AROUND = 4 ** np.arange(10)
_REACH_WIDTHS, _CROWDED_REACHES = 0.5, 3


def merged(tracks: Tracks, person: int, other: int, first: int, last: int) -> Edit:
    """`person` becomes `other` between two indices of the timeline, but not where both are seen."""
    _check_pair(tracks, person, other)
    rows, theirs = seen_rows(tracks, person, first, last), seen_rows(tracks, other)
    alone = rows[~np.isin(tracks.row_frame[rows], tracks.row_frame[theirs])]
    if len(rows) and not len(alone):
        raise KinesicError(f"people {person} and {other} are always seen together: delete one")
    return _edit(MERGE, tracks, person, other, [alone, theirs[:0]])


def split(tracks: Tracks, person: int, first: int, last: int) -> Edit:
    """Between two indices of the timeline, the person gets a new number."""
    rows = seen_rows(tracks, person, first, last)
    if len(rows) and len(rows) == len(seen_rows(tracks, person)):
        raise KinesicError(f"that is all of person {person}: go to where the other one begins")
    return _edit(SPLIT, tracks, person, int(tracks.people.max()) + 1, [rows])


def exchanged(tracks: Tracks, person: int, other: int, first: int, last: int) -> Edit:
    """Between two indices of the timeline, two people get each other's number."""
    _check_pair(tracks, person, other)
    rows = [seen_rows(tracks, number, first, last) for number in (person, other)]
    if not len(rows[0]) and len(rows[1]):
        return _edit(EXCHANGE, tracks, other, person, rows[::-1])
    return _edit(EXCHANGE, tracks, person, other, rows)


def deleted(tracks: Tracks, person: int, first: int, last: int) -> Edit:
    return _edit(DELETE, tracks, person, person, [seen_rows(tracks, person, first, last)])


def _check_pair(tracks: Tracks, person: int, other: int) -> None:
    if other == person or other not in tracks.people:
        raise KinesicError("choose another person first")


def _edit(action: str, tracks: Tracks, person: int, other: int, rows: list[np.ndarray]) -> Edit:
    if not np.isfinite(poses_at(tracks, rows[0])).any():
        raise KinesicError(f"the body of person {person} is not tracked there")
    indices = tracks.row_frame[np.concatenate(rows)]
    ends = np.array([indices.min(), indices.max()])
    trails = tuple(
        _trail(tracks, number, own, ends[0])
        for number, own in zip((person, other), rows, strict=False)
    )
    return edit_of(action, tracks, person, ends, other=other, trails=trails)


def _trail(tracks: Tracks, person: int, rows: np.ndarray, first: int) -> Trail:
    rest = np.setdiff1d(seen_rows(tracks, person), rows, assume_unique=True)
    is_before = tracks.row_frame[rest] < first
    around = rows_around(rest[is_before], rest[~is_before], _STEPS_AROUND)
    poses, frames = poses_at(tracks, rows), tracks.frame[tracks.row_frame[rows]]
    necks, widths = necks_of(poses), widths_of(poses)
    reach = 1 + _REACH_WIDTHS * float(np.median(np.nan_to_num(widths))) if len(rows) else 0.0
    which, beside = rows_in(tracks, frames)
    others = necks_of(poses_at(tracks, beside))
    pixels = np.where(beside == rows[which], np.inf, np.linalg.norm(others - necks[which], axis=1))
    near = nearest_of_each(which, pixels, _CROWDED_REACHES * reach)
    return Trail(
        frames=frames,
        necks=necks,
        reach=reach,
        crowded_frames=frames[which[near]],
        other_necks=others[near],
        frames_around=tracks.frame[tracks.row_frame[around]],
        poses_around=poses_at(tracks, around),
    )
