"""Finding an edit's person, and their sides, in tracks from any model and with any numbers."""

from typing import NamedTuple

import numpy as np

from kinesic.core.skeleton import JOINTS, OTHER_SIDE, neck_of
from kinesic.results.corrections.edit import Edit, Trail, poses_at
from kinesic.results.corrections.rows import SPARE
from kinesic.results.tracks import Tracks

_SAME_TIME_SECONDS = 0.002
_SAME_PERSON_SPREADS = 0.5
"""People stand at least one shoulder width apart."""
_SPREAD_WIDTHS = 0.8
_CLEAR_CROSSING = 0.2
_LEAST_JOINTS_FOR_SIDES = 4
_TRAIL_GAP_FRAMES, _TRAIL_GAP_REACHES = 12, 3
"""How far from a trail other tracks may have more of the same person."""


class Found(NamedTuple):
    """Arrays with an entry for each pose that was found."""

    which: np.ndarray
    """An index into the poses that were looked for."""
    rows: np.ndarray
    person: np.ndarray
    """Whose each row is. A spare row is not theirs yet."""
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
    found = find_poses(tracks, edit.frames, _without_moved_joints(edit))
    if len(found.rows) == len(edit.frames):
        return found
    lost = np.setdiff1d(np.arange(len(edit.frames)), found.which)
    person, crossing = np.full(len(lost), edit.person), np.full(len(lost), -1.0)
    if np.isfinite(edit.poses).any() or len(edit.frames_around):
        around = find_poses(tracks, edit.frames_around, edit.poses_around)
        known = np.append(edit.frames[found.which], edit.frames_around[around.which])
        if not len(known):
            return found
        nearest = _nearest(known, edit.frames[lost])
        person = np.append(found.person, around.person)[nearest]
        crossing = np.append(found.crossing, around.crossing)[nearest]
    which, rows = rows_in(tracks, edit.frames[lost])
    owner = tracks.row_person[rows]
    rank = np.select([owner == person[which], owner == SPARE], [0, 1], np.inf)
    best = nearest_of_each(which, rank, 1)
    which, unknown = which[best], np.full(len(best), np.inf)
    others = Found(lost[which], rows[best], person[which], crossing[which], unknown)
    order = np.append(found.which, others.which).argsort()
    return Found(*(np.append(*pair)[order] for pair in zip(found, others, strict=True)))


def _without_moved_joints(edit: Edit) -> np.ndarray:
    """The joints that were wrong say nothing about the sides. They count if too few are left."""
    is_moved = np.isin(JOINTS, edit.joints)
    rest = np.where((is_moved | is_moved[OTHER_SIDE])[:, None], np.nan, edit.poses)
    is_enough = np.isfinite(rest[..., 0]).sum(axis=1) >= _LEAST_JOINTS_FOR_SIDES
    return np.where(is_enough[:, None, None], rest, edit.poses)


def locate_trail(tracks: Tracks, trail: Trail) -> np.ndarray:
    """The rows of whoever is on the trail, and theirs in its short gaps, in order."""
    which, rows = rows_in(tracks, trail.frames)
    necks, others = necks_of(poses_at(tracks, rows)), np.full(trail.necks.shape, np.nan)
    others[np.isin(trail.frames, trail.crowded_frames)] = trail.other_necks
    pixels = np.linalg.norm(necks - trail.necks[which], axis=1)
    pixels[np.linalg.norm(necks - others[which], axis=1) < pixels] = np.inf
    best = nearest_of_each(which, pixels, trail.reach)
    if not len(best):
        return rows[best]
    return np.union1d(rows[best], _in_gaps(tracks, trail, rows[best], necks[best]))


def _in_gaps(tracks: Tracks, trail: Trail, found: np.ndarray, necks: np.ndarray) -> np.ndarray:
    """Another model may see the person in frames of the edit where the first did not."""
    known = tracks.frame[tracks.row_frame[found]]
    within = tracks.frame[(tracks.frame >= trail.frames[0]) & (tracks.frame <= trail.frames[-1])]
    gaps = np.setdiff1d(within, np.append(known, trail.crowded_frames))
    which, rows = rows_in(tracks, gaps)
    nearest = _nearest(known, gaps[which])
    pixels = np.linalg.norm(necks_of(poses_at(tracks, rows)) - necks[nearest], axis=1)
    is_near = np.abs(known[nearest] - gaps[which]) <= _TRAIL_GAP_FRAMES
    is_near &= pixels <= _TRAIL_GAP_REACHES * trail.reach
    return rows[is_near & (tracks.row_person[rows] == tracks.row_person[found[nearest]])]


def _nearest(known: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """For each frame, the index of the nearest among `known`."""
    order = known.argsort()
    return order[np.searchsorted((known[order[:-1]] + known[order[1:]]) / 2, frames)]


def nearest_of_each(which: np.ndarray, pixels: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    """For each value of `which` that has one within reach, the index of its fewest pixels."""
    near = np.flatnonzero(pixels <= reach)
    near = near[np.lexsort((pixels[near], which[near]))]
    return near[np.unique(which[near], return_index=True)[1]]


def necks_of(poses: np.ndarray) -> np.ndarray:
    """Without both shoulders, the middle of what is seen."""
    necks = neck_of(poses)
    lacking = np.isnan(necks[:, 0])
    necks[lacking] = _mean(poses[lacking])
    return necks


def widths_of(poses: np.ndarray) -> np.ndarray:
    """Rough shoulder widths, from whichever joints are seen."""
    return _spread(poses) / _SPREAD_WIDTHS


def locate_swap(tracks: Tracks, edit: Edit, swapped_frames: np.ndarray) -> Found:
    """A positive `crossing` then says that a row's sides are as the user wants them already."""
    found = find_poses(tracks, edit.frames, edit.poses)
    is_clear = np.abs(found.crossing) > _CLEAR_CROSSING
    crossing = np.where(is_clear, found.crossing, found.crossing.sum())
    # With --mirrored the sides have the other names in frames that nobody swapped too.
    untouched = ~np.isin(edit.frames_around, swapped_frames)
    around = find_poses(tracks, edit.frames_around[untouched], edit.poses_around[untouched])
    return found._replace(crossing=-crossing if around.crossing.sum() > 0 else crossing)


def rows_in(tracks: Tracks, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All rows of these frames, each with the index of its frame among them."""
    index = frame_indices(tracks, frames)
    first = np.searchsorted(tracks.row_frame, index)
    counts = np.searchsorted(tracks.row_frame, index, "right") - first
    which = np.repeat(np.arange(len(frames)), counts)
    return which, np.arange(len(which)) + (first + counts - counts.cumsum())[which]


def find_poses(tracks: Tracks, frames: np.ndarray, poses: np.ndarray) -> Found:
    which, rows = rows_in(tracks, frames)
    tracked, wanted = poses_at(tracks, rows), poses[which]
    straight = np.linalg.norm(tracked - wanted, axis=-1)
    crossed = np.linalg.norm(tracked[:, OTHER_SIDE] - wanted, axis=-1)
    pixels = np.fmin(_median(straight), _median(crossed))
    reach = 1 + _SAME_PERSON_SPREADS * np.fmax(_spread(tracked), _spread(wanted))
    best = nearest_of_each(which, pixels, reach)
    # With no joint in common one way round, it is the other way round.
    same, other = (np.nan_to_num(_mean(d[best]), nan=1e6) for d in (straight, crossed))
    crossing = (same - other) / (same + other + 1e-6)
    return Found(which[best], rows[best], tracks.row_person[rows[best]], crossing, pixels[best])


def _spread(poses: np.ndarray) -> np.ndarray:
    return _mean(np.linalg.norm(poses - _mean(poses)[:, None], axis=-1))


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the joints that are seen. NumPy's own warns if there are none."""
    count = np.isfinite(values).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(count, count, np.nan)


def _median(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[np.arange(len(values)), np.isfinite(values).sum(axis=1) // 2]
