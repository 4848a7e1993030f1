"""From the heads that were found to what is covered at each moment.

Nothing here knows who is who, or where the cuts are: a mistake in either would lift a cover.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

_LONGEST_BRIDGE_SECONDS = 10.0
"""A head that is lost, and found again in the same place within this time, stays covered."""
_SHORTEST_HOLD_SECONDS, _LONGEST_HOLD_SECONDS = 0.25, 1.5
"""A cover stays before and after its trail for as long as the trail lasts, within these limits."""
_LONGEST_STEP_SECONDS = 0.45
_LEAST_BRIDGED_SECONDS = 0.35
"""Shorter trails are mostly on hands and things, which a bridge would cover for long."""
_SAME_HEAD_RADII, _SAME_HEAD_RATIO = 0.8, 1.6
_GROWTH_A_SECOND, _MOST_GROWTH = 0.8, 0.4
"""In radii, while a head is not seen."""
_VELOCITY_SECONDS = 0.3
_ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / np.cos(_ANGLES[1] / 2)
_EDGE_PIXELS = 2
"""Added to each radius, since a video's colour has half its resolution."""


class Heads(NamedTuple):
    """What one means of finding heads found."""

    time: np.ndarray
    circles: np.ndarray
    """(heads, 3): x, y and radius, in pixels."""


class Covers:
    """Pieces that each last for a while, and cover the hull of a still circle and a moving one."""

    def __init__(self, found: Iterable[Heads]) -> None:
        """Each means of finding is held by itself, so that none can take another's cover away."""
        pieces = np.concatenate(
            [np.zeros((0, 11)), *(p for heads in found for p in _pieces(heads))]
        )
        self._pieces = pieces[np.argsort(pieces[:, 0])]
        self._starts = self._pieces[:, 0].copy()

    def at(self, time: float) -> list[np.ndarray]:
        """Convex polygons, as (corners, 2)."""
        first, last = np.searchsorted(
            self._starts, (time - _LONGEST_BRIDGE_SECONDS - 1, time + 1e-5)
        )
        recent = self._pieces[first:last]
        pieces = recent[recent[:, 1] >= time - 1e-5]
        start, end, still, begins, ends = np.split(pieces, [1, 2, 5, 8], axis=1)
        moving = begins + (ends - begins) * ((time - start) / (end - start)).clip(0, 1)
        circles = np.stack([still, moving], axis=1)[:, :, None]
        corners = circles[..., :2] + (circles[..., 2:] + _EDGE_PIXELS) * _CIRCLE
        return [cv2.convexHull(both.reshape(-1, 2).astype(np.float32))[:, 0] for both in corners]


def are_covered(points: np.ndarray, outlines: list[np.ndarray]) -> np.ndarray:
    """For each of (..., 2), whether it lies in any of these convex polygons."""
    covered = np.zeros(points.shape[:-1], bool)
    for corners in outlines:
        edges, offsets = np.roll(corners, -1, axis=0) - corners, points[..., None, :] - corners
        sides = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
        covered |= (sides >= 0).all(axis=-1) | (sides <= 0).all(axis=-1)
    return covered


def _pieces(heads: Heads) -> Iterator[np.ndarray]:
    """Rows of a start, an end, the still circle, and the moving one at the start and at the end."""
    order = np.argsort(heads.time, kind="stable")
    time, circles = heads.time[order], heads.circles[order]
    trails = _trails(time, circles)
    for rows in trails:
        yield _joins(time, circles, rows[:-1], rows[1:])
        yield _hold(time[rows], circles[rows], 1)
        yield _hold(time[rows[::-1]], circles[rows[::-1]], -1)
    lasting = [rows for rows in trails if time[rows[-1]] - time[rows[0]] >= _LEAST_BRIDGED_SECONDS]
    firsts = np.array([rows[0] for rows in trails], int)
    lasts = np.sort([rows[-1] for rows in trails])
    bridges = set()
    for rows in lasting:
        bridges |= {(rows[-1], row) for row in _same_place(time, circles, rows[-1], firsts, 1)}
        bridges |= {(row, rows[0]) for row in _same_place(time, circles, rows[0], lasts, -1)}
    yield _joins(time, circles, *np.array(sorted(bridges), int).reshape(-1, 2).T)


def _trails(time: np.ndarray, circles: np.ndarray) -> list[np.ndarray]:
    """The rows of finds that follow each other closely, in the order in which trails begin."""
    trails: list[list[int]] = []
    active: list[list[int]] = []
    for rows in np.split(np.arange(len(time)), np.flatnonzero(np.diff(time)) + 1):
        active = [own for own in active if time[rows[0]] - time[own[-1]] <= _LONGEST_STEP_SECONDS]
        apart = _apart(circles[rows, None], circles[[own[-1] for own in active]])
        new = set(range(len(rows)))
        while apart.size and apart.min() < 1:
            find, trail = divmod(int(apart.argmin()), len(active))
            active[trail].append(int(rows[find]))
            apart[find], apart[:, trail] = np.inf, np.inf
            new.remove(find)
        begun = [[int(rows[find])] for find in sorted(new)]
        trails += begun
        active += begun
    return list(map(np.array, trails))


def _apart(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Below 1 for circles that may be on the same head."""
    shift = np.hypot(a[..., 0] - b[..., 0], a[..., 1] - b[..., 1]) / np.fmin(a[..., 2], b[..., 2])
    growth = np.abs(np.log(a[..., 2] / b[..., 2]))
    return np.maximum(shift / _SAME_HEAD_RADII, growth / np.log(_SAME_HEAD_RATIO))


def _same_place(
    time: np.ndarray, circles: np.ndarray, row: int, others: np.ndarray, direction: int
) -> list[int]:
    """The nearest in time of the sorted `others`, if one lies later (1) or earlier (-1) there."""
    limits = np.searchsorted(
        time, sorted(time[row] + direction * np.array([1e-6, _LONGEST_BRIDGE_SECONDS]))
    )
    near = others[slice(*np.searchsorted(others, limits))][::direction]
    return near[_apart(circles[near], circles[row]) < 1][:1].tolist()


def _joins(time: np.ndarray, circles: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """All that lies between two finds, and more the further apart in time they are."""
    scale = np.ones((len(old), 3))
    scale[:, 2] = _growth((time[new] - time[old]) / 2)
    before, after = circles[old] * scale, circles[new] * scale
    return np.column_stack([time[old], time[new], before, after, after])


def _hold(time: np.ndarray, circles: np.ndarray, direction: int) -> np.ndarray:
    """Beyond the last of these finds, the head may stay where it was or go on as it went."""
    ago = np.abs(time[-1] - time)
    seconds = float(np.clip(ago[0], _SHORTEST_HOLD_SECONDS, _LONGEST_HOLD_SECONDS))
    earlier = np.flatnonzero(ago >= min(_VELOCITY_SECONDS, ago[0]))[-1]
    velocity = (circles[-1, :2] - circles[earlier, :2]) / max(ago[earlier], _VELOCITY_SECONDS / 3)
    last = np.append(circles[-1, :2], circles[earlier:, 2].max())
    beyond = np.append(last[:2] + seconds * velocity, last[2] * _growth(seconds))
    span, moving = (time[-1], time[-1] + direction * seconds), (last, beyond)
    return np.hstack([*span[::direction], last, *moving[::direction]])[None]


def _growth(seconds: float | np.ndarray) -> np.ndarray:
    return 1 + np.minimum(_GROWTH_A_SECOND * seconds, _MOST_GROWTH)
