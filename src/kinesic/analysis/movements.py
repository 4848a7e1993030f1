"""When a wrist moves, and when it is still. Speeds are in shoulder widths a second."""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.kinematics import norms
from kinesic.analysis.motion import JointMotion, Motion
from kinesic.analysis.spans import Spans
from kinesic.core.channels import BODY

_TAIL_SHARE, _TAIL_SPEED_SHARE, _LONGEST_TAIL_SECONDS = 0.05, 0.25, 0.2
"""A movement ends at this share of its peak, at this share of the least speed, or after this."""


@dataclass(frozen=True)
class MovementThresholds:
    least_speed: float = 0.4
    """A slower wrist is still."""
    least_reach_widths: float = 0.12
    """Less than this is a twitch, or the tracker's noise."""
    shortest_hold_seconds: float = 0.12
    """A shorter pause belongs to the movement."""


def moving_and_still(
    hand: JointMotion, thresholds: MovementThresholds
) -> tuple[np.ndarray, np.ndarray]:
    """Two flags for each frame. Where the wrist is not seen, neither is set."""
    motion, seen = hand.body.motion, np.isfinite(hand.speed)
    moving = _moving(hand, Spans.of_runs(seen, motion.breaks), thresholds)
    still = seen & ~moving
    # A filled gap belongs to a phase only if the hand is in that phase on both sides.
    missing = np.flatnonzero(~seen)
    is_filled = np.zeros(len(seen), bool)
    is_filled[missing] = motion.is_given(BODY.name, missing, hand.index)
    gaps = Spans.of_runs(is_filled)
    gaps = gaps[(gaps.starts > 0) & (gaps.stops < len(seen))]
    gaps = gaps[Spans(gaps.starts, gaps.stops + 1).max(motion.breaks) == 0]
    before, after = gaps.starts - 1, gaps.stops
    near = norms(hand.position[before] - hand.position[after]) < thresholds.least_reach_widths
    moving[gaps.frames] = gaps.repeated(moving[before] & moving[after])
    still[gaps.frames] = gaps.repeated(still[before] & still[after] & near)
    return moving, still


def reach_of(spans: Spans, position: np.ndarray) -> np.ndarray:
    """The diagonal of the box around each span's path."""
    return np.hypot(*(spans.max(axis) - spans.min(axis) for axis in position.T))


def _moving(hand: JointMotion, seen: Spans, thresholds: MovementThresholds) -> np.ndarray:
    """A hand moves only if it gets somewhere both against the trunk and in the picture."""
    motion, count = hand.body.motion, len(hand.speed)
    fast = hand.speed >= thresholds.least_speed
    pauses = Spans.of_runs(hand.speed < thresholds.least_speed, motion.breaks)
    around = seen.around(pauses)
    is_between = (pauses.starts > around.starts) & (pauses.stops < around.stops)
    is_brief = motion.seconds(pauses) < thresholds.shortest_hold_seconds - 1e-3
    fast[pauses[is_between & is_brief].frames] = True
    cores = Spans.of_runs(fast, motion.breaks)
    around = seen.around(cores)
    wider = Spans(
        np.maximum(cores.starts - 1, around.starts), np.minimum(cores.stops + 1, around.stops)
    )
    reach = np.minimum(reach_of(wider, hand.position), reach_of(wider, hand.in_picture))
    cores = cores[reach >= thresholds.least_reach_widths]
    if not len(cores):
        return np.zeros(count, bool)
    # Extend over the slow start and end, but leave the middle third of a hold.
    around = seen.around(cores)
    previous, following = np.append(-1, cores.stops[:-1]), np.append(cores.starts[1:], count + 1)
    first = np.where(
        previous > around.starts, cores.starts - (cores.starts - previous) // 3, around.starts
    )
    stop = np.where(
        following < around.stops, cores.stops + (following - cores.stops) // 3, around.stops
    )
    floor = np.maximum(
        _TAIL_SHARE * cores.max(hand.speed), _TAIL_SPEED_SHARE * thresholds.least_speed
    )
    starts = _tail_ends(motion, hand.speed, cores.starts, first, floor)
    stops = _tail_ends(motion, hand.speed, cores.stops - 1, stop - 1, floor) + 1
    return Spans(starts, stops).mask(count)


def _tail_ends(
    motion: Motion, speed: np.ndarray, edges: np.ndarray, limits: np.ndarray, floor: np.ndarray
) -> np.ndarray:
    """Go from each edge towards its limit, while the speed falls but stays above the floor."""
    ends = edges
    while True:
        further = ends + np.sign(limits - ends)
        goes_on = (floor < speed[further]) & (speed[further] < speed[ends])
        goes_on &= np.abs(motion.time[further] - motion.time[edges]) <= _LONGEST_TAIL_SECONDS
        if not goes_on.any():
            return ends
        ends = np.where(goes_on, further, ends)
