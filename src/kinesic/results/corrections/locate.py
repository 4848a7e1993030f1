"""Finding an edit's person, and their sides, in tracks from any model and with any numbers."""

from typing import NamedTuple

import numpy as np

from kinesic.core.skeleton import OTHER_SIDE
from kinesic.results.corrections.edit import Edit, poses_at
from kinesic.results.tracks import Tracks

_SAME_TIME_SECONDS = 0.002
_SAME_PERSON_SPREADS = 0.5
"""A pose's spread is about 0.8 shoulder widths, and people stand at least one width apart."""
_CLEAR_CROSSING = 0.2


class Found(NamedTuple):
    """Arrays with an entry for each pose that was found."""

    which: np.ndarray
    """An index into the poses that were looked for."""
    rows: np.ndarray
    crossing: np.ndarray
    """From -1 if the tracks name the sides as that pose does, to 1 if the other way round."""
    pixels: np.ndarray
    """The median distance between their joints."""


def frame_indices(tracks: Tracks, frames: np.ndarray) -> np.ndarray:
    """-1 for a frame that the tracks leave out."""
    index = np.searchsorted(tracks.frame, frames).clip(max=len(tracks.frame) - 1)
    return np.where(tracks.frame[index] == frames, index, -1)


def has_other_times(tracks: Tracks, edit: Edit) -> bool:
    index = frame_indices(tracks, edit.frames)
    return bool((np.abs(tracks.time[index] - edit.times)[index >= 0] > _SAME_TIME_SECONDS).any())


def locate_move(tracks: Tracks, edit: Edit) -> Found:
    """Where the person is lost in either tracks, the nearest frame around says who they are."""
    found = _find_poses(tracks, edit.frames, edit.poses)
    if len(found.rows):
        return found
    person, crossing = edit.person, -1.0
    if np.isfinite(edit.poses).any() or len(edit.frames_around):
        around = _find_poses(tracks, edit.frames_around, edit.poses_around)
        if not len(around.rows):
            return found
        nearest = np.abs(edit.frames_around[around.which] - edit.frames[0]).argmin()
        person, crossing = tracks.row_person[around.rows[nearest]], around.crossing[nearest]
    which, rows = _rows_in(tracks, edit.frames)
    own = tracks.row_person[rows] == person
    return Found(which[own], rows[own], np.full(own.sum(), crossing), np.full(own.sum(), np.inf))


def locate_swap(tracks: Tracks, edit: Edit, swapped_frames: np.ndarray) -> Found:
    """A positive `crossing` then says that a row's sides are as the user wants them already."""
    found = _find_poses(tracks, edit.frames, edit.poses)
    is_clear = np.abs(found.crossing) > _CLEAR_CROSSING
    crossing = np.where(is_clear, found.crossing, found.crossing.sum())
    # With --mirrored the sides have the other names in frames that nobody swapped too.
    untouched = ~np.isin(edit.frames_around, swapped_frames)
    around = _find_poses(tracks, edit.frames_around[untouched], edit.poses_around[untouched])
    return found._replace(crossing=-crossing if around.crossing.sum() > 0 else crossing)


def _rows_in(tracks: Tracks, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All rows of these frames, each with the index of its frame among them."""
    index = frame_indices(tracks, frames)
    first = np.searchsorted(tracks.row_frame, index)
    counts = np.searchsorted(tracks.row_frame, index, "right") - first
    which = np.repeat(np.arange(len(frames)), counts)
    return which, np.arange(len(which)) + (first + counts - counts.cumsum())[which]


def _find_poses(tracks: Tracks, frames: np.ndarray, poses: np.ndarray) -> Found:
    which, rows = _rows_in(tracks, frames)
    tracked, wanted = poses_at(tracks, rows), poses[which]
    straight = np.linalg.norm(tracked - wanted, axis=-1)
    crossed = np.linalg.norm(tracked[:, OTHER_SIDE] - wanted, axis=-1)
    pixels = np.fmin(_median(straight), _median(crossed))
    reach = 1 + _SAME_PERSON_SPREADS * np.fmax(_spread(tracked), _spread(wanted))
    near = np.flatnonzero(pixels <= reach)
    near = near[np.lexsort((pixels[near], which[near]))]
    best = near[np.unique(which[near], return_index=True)[1]]
    # With no joint in common one way round, it is the other way round.
    same, other = (np.nan_to_num(_mean(d[best]), nan=1e6) for d in (straight, crossed))
    return Found(which[best], rows[best], (same - other) / (same + other + 1e-6), pixels[best])


def _spread(poses: np.ndarray) -> np.ndarray:
    return _mean(np.linalg.norm(poses - _mean(poses)[:, None], axis=-1))


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the joints that are seen. NumPy's own warns if there are none."""
    count = np.isfinite(values).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(count, count, np.nan)


def _median(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[np.arange(len(values)), np.isfinite(values).sum(axis=1) // 2]
