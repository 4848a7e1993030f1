"""Who is who, in files that list each frame's people in no order."""

from dataclasses import dataclass

import numpy as np

_SHIFT, _SHIFT_A_SECOND = 0.35, 1.0
"""How far a pose may lie from where it is expected, in its own sizes."""
_LONGEST_GAP_SECONDS, _LONGEST_COAST_SECONDS = 2.0, 0.5
_VELOCITY_SECONDS = 0.2


@dataclass(eq=False)
class _Person:
    number: int
    xy: np.ndarray
    """(points, 2): where each point was last seen, moved along with the others since."""
    size: float
    velocity: np.ndarray
    first_time: float
    time: float

    def is_remembered(self, now: float) -> bool:
        """Somebody who has stayed for long may also be away for long."""
        return now - self.time <= max(_LONGEST_GAP_SECONDS, self.time - self.first_time)

    def go_on(self, xy: np.ndarray, size: float, now: float) -> None:
        known, elapsed = np.isfinite(xy + self.xy)[:, 0], now - self.time
        shift = (xy - self.xy)[known].sum(axis=0) / max(known.sum(), 1)
        self.velocity += (shift - self.velocity * elapsed) / (elapsed + _VELOCITY_SECONDS)
        self.xy = np.where(np.isnan(xy), self.xy + shift, xy)
        self.size, self.time = max(size, (size + self.size) / 2), now


def identify(time: np.ndarray, frame_index: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """A person for each pose. The one who is largest for longest is 0.

    Args:
        time: Of each frame.
        frame_index: Of each pose, never falling.
        xy: (poses, points, 2), with NaN for a point that is not seen.
    """
    numbers = np.zeros(len(xy), int)
    if np.diff(frame_index).all():
        return numbers
    sizes = np.hypot(*(np.fmax.reduce(xy, axis=1) - np.fmin.reduce(xy, axis=1)).T)
    sizes, count = np.nan_to_num(sizes), 0
    people: list[_Person] = []
    for poses in np.split(np.arange(len(xy)), np.flatnonzero(np.diff(frame_index)) + 1):
        now = float(time[frame_index[poses[0]]])
        people = [person for person in people if person.is_remembered(now)]
        matches = _matches(people, xy[poses], sizes[poses], now)
        for place, pose in enumerate(poses):
            if person := matches.get(place):
                person.go_on(xy[pose], sizes[pose], now)
            else:
                people.append(
                    person := _Person(count, xy[pose], sizes[pose], np.zeros(2), now, now)
                )
                count += 1
            numbers[pose] = person.number
    return np.argsort(np.argsort(-np.bincount(numbers, sizes), kind="stable"))[numbers]


def _matches(
    people: list[_Person], xy: np.ndarray, sizes: np.ndarray, now: float
) -> dict[int, _Person]:
    """By a pose's place in the frame's list. The closest pairs are taken first."""
    if not people:
        return {}
    gaps = np.array([now - person.time for person in people])
    coasts = np.minimum(gaps, _LONGEST_COAST_SECONDS)
    expected = np.array([p.xy + p.velocity * c for p, c in zip(people, coasts, strict=True)])
    apart = np.linalg.norm(expected[:, None] - xy, axis=-1)
    shared = np.isfinite(apart).sum(axis=-1)
    size = np.maximum.outer([person.size for person in people], sizes) + 1e-6
    costs = np.where(shared, np.nansum(apart, axis=-1) / shared.clip(1) / size, np.inf)
    most = _SHIFT + _SHIFT_A_SECOND * np.where(gaps <= _LONGEST_GAP_SECONDS, gaps, 0)
    costs[costs > most[:, None]] = np.inf
    # A stray second detection must not go on to draw the person's poses to itself.
    costs += _SHIFT * coasts[:, None]
    matches = {}
    while np.isfinite(costs).any():
        who, place = np.unravel_index(costs.argmin(), costs.shape)
        matches[int(place)] = people[who]
        costs[who] = costs[:, place] = np.inf
    return matches
