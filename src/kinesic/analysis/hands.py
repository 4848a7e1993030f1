"""When each hand moves, holds and rests. Speeds are in shoulder widths a second."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import BodyMotion, JointMotion
from kinesic.core.channels import BODY
from kinesic.core.skeleton import WRISTS

HAND_TIERS = dict(zip(("left_hand", "right_hand"), WRISTS, strict=True))
HOLD_SPEED, HOLD_SECONDS = 0.4, 0.12
_LEAST_REACH_WIDTHS = 0.12
"""Less than this is a twitch, or the tracker's noise."""
_TAIL_SHARE, _TAIL_SPEED, _LONGEST_TAIL_SECONDS = 0.05, 0.1, 0.2
"""A movement ends at this share of its peak speed, at this speed, or after this time."""
_LOW_WIDTHS, _CHEST_WIDTHS = 1.2, 0.6
"""Below the neck."""
_SETTLED_SECONDS, _SETTLED_HIGH_SECONDS, _NEAR_REST_WIDTHS = 2.5, 8.0, 0.2
_MOST_RESTS = 200
"""A still is compared with this many resting places before it, and as many after."""


@dataclass(frozen=True)
class MovementThresholds:
    least_speed: float = HOLD_SPEED


class Phase(IntEnum):
    UNKNOWN = 0
    MOVEMENT = 1
    HOLD = 2
    REST = 3


def hand_events(body: BodyMotion) -> list[Event]:
    motion = body.motion
    phases = {tier: phases_of(body, wrist) for tier, wrist in HAND_TIERS.items()}
    events = [
        motion.event(tier, phase.name.lower(), run)
        for tier, hand_phases in phases.items()
        for phase in (Phase.MOVEMENT, Phase.HOLD)
        for run in runs_of(hand_phases == phase, motion.breaks)
    ]
    resting = np.all([hand == Phase.REST for hand in phases.values()], axis=0)
    rests = (motion.event("rest", "rest", run) for run in runs_of(resting, motion.breaks))
    return events + [rest for rest in rests if rest.duration >= HOLD_SECONDS - 1e-3]


def phases_of(body: BodyMotion, wrist: int) -> np.ndarray:
    """A `Phase` for each frame."""
    motion, hand = body.motion, body.joint(wrist)
    seen = np.isfinite(hand.speed)
    moving = np.zeros(len(seen), bool)
    views = hand.position, hand.in_picture
    for run in runs_of(seen, motion.breaks):
        moving[run] = _moving(
            motion.time[run], motion.ends[run], [view[run] for view in views], hand.speed[run]
        )
    still = seen & ~moving
    # A short gap belongs to a phase only if the hand is in that phase on both sides.
    known = seen | np.isfinite(motion.series(BODY.name).values[:, wrist, 0])
    for gap in runs_of(known & ~seen):
        before, after = gap.start - 1, gap.stop
        if before >= 0 and after < len(seen) and not motion.breaks[gap.start : after + 1].any():
            moving[gap] = moving[before] and moving[after]
            near = (
                np.linalg.norm(hand.position[before] - hand.position[after]) < _LEAST_REACH_WIDTHS
            )
            still[gap] = still[before] and still[after] and near
    phases = moving * np.int8(Phase.MOVEMENT)
    _classify_stills(body, hand, runs_of(still, motion.breaks), moving, phases)
    return phases


def _moving(
    time: np.ndarray, ends: np.ndarray, views: list[np.ndarray], speed: np.ndarray
) -> np.ndarray:
    """A hand moves only if it gets somewhere in each of the `views`."""
    fast = speed >= HOLD_SPEED
    for pause in runs_of(~fast):
        between = pause.start > 0 and pause.stop < len(fast)
        if between and ends[pause.stop - 1] - time[pause.start] < HOLD_SECONDS - 1e-3:
            fast[pause] = True
    cores = [
        run
        for run in runs_of(fast)
        if all(
            np.hypot(*np.ptp(view[max(run.start - 1, 0) : run.stop + 1], axis=0))
            >= _LEAST_REACH_WIDTHS
            for view in views
        )
    ]
    moving = np.zeros(len(fast), bool)
    limits = [0, *(edge for core in cores for edge in (core.start, core.stop)), len(fast)]
    for index, core in enumerate(cores):
        # Extend over the slow start and end, but leave the middle third of a hold.
        room_before, room_after = core.start - limits[2 * index], limits[2 * index + 3] - core.stop
        first = core.start - room_before // (3 if index else 1)
        last = core.stop - 1 + room_after // (3 if index + 1 < len(cores) else 1)
        floor = max(_TAIL_SHARE * speed[core].max(), _TAIL_SPEED)
        start = _tail_end(time, speed, range(core.start, first - 1, -1), floor)
        stop = _tail_end(time, speed, range(core.stop - 1, last + 1), floor) + 1
        moving[start:stop] = True
    return moving


def _tail_end(time: np.ndarray, speed: np.ndarray, outwards: range, floor: float) -> int:
    end = outwards[0]
    for frame in outwards[1:]:
        if (
            not floor < speed[frame] < speed[end]
            or abs(time[frame] - time[outwards[0]]) > _LONGEST_TAIL_SECONDS
        ):
            break
        end = frame
    return end


def _classify_stills(
    body: BodyMotion, hand: JointMotion, stills: list[slice], moving: np.ndarray, phases: np.ndarray
) -> None:
    """A still hand rests if it is low, or where it has settled for long in this shot."""
    if not stills:
        return
    motion, seen = body.motion, np.isfinite(hand.position[:, 0]) & body.has_neck
    middles = [run.start + np.flatnonzero(seen[run]) for run in stills]
    positions = np.array(
        [hand.position[index].mean(axis=0) if len(index) else (np.nan,) * 2 for index in middles]
    )
    seconds = np.array([motion.ends[run.stop - 1] - motion.time[run.start] for run in stills])
    shots = motion.shot[[run.start for run in stills]]
    settled = seconds >= np.where(
        positions[:, 1] > _CHEST_WIDTHS, _SETTLED_SECONDS, _SETTLED_HIGH_SECONDS
    )
    rests = np.flatnonzero(settled)
    for index, run in enumerate(stills):
        middle = int(np.searchsorted(rests, index))
        near = rests[max(middle - _MOST_RESTS, 0) : middle + _MOST_RESTS]
        apart = np.linalg.norm(
            positions[near[shots[near] == shots[index]]] - positions[index], axis=1
        )
        between = run.start > 0 and moving[run.start - 1] and moving[run.stop : run.stop + 1].any()
        if positions[index, 1] >= _LOW_WIDTHS or (apart < _NEAR_REST_WIDTHS).any():
            phases[run] = Phase.REST
        elif np.isfinite(positions[index, 1]) and (between or seconds[index] >= HOLD_SECONDS):
            phases[run] = Phase.HOLD
