"""When each hand moves, holds and rests. Lengths are in shoulder widths."""

from enum import IntEnum

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import BodyMotion, Hand
from kinesic.core.skeleton import WRISTS

HAND_TIERS = dict(zip(("left_hand", "right_hand"), WRISTS, strict=True))
HOLD_SPEED, HOLD_SECONDS = 0.4, 0.12
_LEAST_REACH = 0.12
"""Less than this is a twitch, or the tracker's noise."""
_TAIL_SHARE, _TAIL_SPEED, _LONGEST_TAIL = 0.05, 0.1, 0.2
_LOW, _CHEST = 1.2, 0.6
"""Below the neck."""
_SETTLED_SECONDS, _SETTLED_HIGH_SECONDS, _NEAR_HOME = 2.5, 8.0, 0.2
_MOST_HOMES = 200


class Phase(IntEnum):
    UNKNOWN = 0
    MOVEMENT = 1
    HOLD = 2
    REST = 3


def hand_events(motion: BodyMotion) -> list[Event]:
    phases = {tier: phases_of(motion, wrist) for tier, wrist in HAND_TIERS.items()}
    events = [
        motion.event(tier, phase.name.lower(), run)
        for tier, own in phases.items()
        for phase in (Phase.MOVEMENT, Phase.HOLD)
        for run in runs_of(own == phase, motion.breaks)
    ]
    resting = np.all([own == Phase.REST for own in phases.values()], axis=0)
    rests = (motion.event("rest", "rest", run) for run in runs_of(resting, motion.breaks))
    return events + [rest for rest in rests if rest.duration >= HOLD_SECONDS - 1e-3]


def phases_of(motion: BodyMotion, wrist: int) -> np.ndarray:
    """A `Phase` for each frame."""
    hand = motion.hand(wrist)
    seen = np.isfinite(hand.speed)
    moving = np.zeros(len(seen), bool)
    for run in runs_of(seen, motion.breaks):
        moving[run] = _moving(motion.time[run], motion.ends[run], hand.place[run], hand.speed[run])
    still = seen & ~moving
    # A short gap belongs to a phase only if the hand is in that phase on both sides.
    known = seen | np.isfinite(motion.field("xy")[:, wrist, 0])
    for gap in runs_of(known & ~seen):
        before, after = gap.start - 1, gap.stop
        if before >= 0 and after < len(seen) and not motion.breaks[gap.start : after + 1].any():
            moving[gap] = moving[before] and moving[after]
            near = np.linalg.norm(hand.place[before] - hand.place[after]) < _LEAST_REACH
            still[gap] = still[before] and still[after] and near
    phases = moving * np.int8(Phase.MOVEMENT)
    _name_stills(motion, hand, runs_of(still, motion.breaks), moving, phases)
    return phases


def _moving(time: np.ndarray, ends: np.ndarray, place: np.ndarray, speed: np.ndarray) -> np.ndarray:
    fast = speed >= HOLD_SPEED
    for pause in runs_of(~fast):
        between = pause.start > 0 and pause.stop < len(fast)
        if between and ends[pause.stop - 1] - time[pause.start] < HOLD_SECONDS - 1e-3:
            fast[pause] = True
    cores = [
        run
        for run in runs_of(fast)
        if np.hypot(*np.ptp(place[max(run.start - 1, 0) : run.stop + 1], axis=0)) >= _LEAST_REACH
    ]
    moving = np.zeros(len(fast), bool)
    limits = [0, *(edge for core in cores for edge in (core.start, core.stop)), len(fast)]
    for at, core in enumerate(cores):
        # A movement begins and ends slowly: follow its tails down, but leave the hold its middle.
        room_before, room_after = core.start - limits[2 * at], limits[2 * at + 3] - core.stop
        first = core.start - room_before // (3 if at else 1)
        last = core.stop - 1 + room_after // (3 if at + 1 < len(cores) else 1)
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
            or abs(time[frame] - time[outwards[0]]) > _LONGEST_TAIL
        ):
            break
        end = frame
    return end


def _name_stills(
    motion: BodyMotion, hand: Hand, stills: list[slice], moving: np.ndarray, phases: np.ndarray
) -> None:
    """A still hand rests if it is low, or where it has settled for long in this shot."""
    if not stills:
        return
    seen = np.isfinite(hand.from_neck[:, 0])
    middles = [run.start + np.flatnonzero(seen[run]) for run in stills]
    places = np.array(
        [hand.from_neck[at].mean(axis=0) if len(at) else (np.nan,) * 2 for at in middles]
    )
    seconds = np.array([motion.ends[run.stop - 1] - motion.time[run.start] for run in stills])
    shots = motion.shot[[run.start for run in stills]]
    settled = seconds >= np.where(places[:, 1] > _CHEST, _SETTLED_SECONDS, _SETTLED_HIGH_SECONDS)
    homes = np.flatnonzero(settled)
    for at, run in enumerate(stills):
        middle = int(np.searchsorted(homes, at))
        near = homes[max(middle - _MOST_HOMES, 0) : middle + _MOST_HOMES]
        apart = np.linalg.norm(places[near[shots[near] == shots[at]]] - places[at], axis=1)
        between = run.start > 0 and moving[run.start - 1] and moving[run.stop : run.stop + 1].any()
        if places[at, 1] >= _LOW or (apart < _NEAR_HOME).any():
            phases[run] = Phase.REST
        elif np.isfinite(places[at, 1]) and (between or seconds[at] >= HOLD_SECONDS):
            phases[run] = Phase.HOLD
