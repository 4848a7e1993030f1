"""Nods and shakes: quick turns of the head to and fro."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import Motion
from kinesic.analysis.trunk import lesser
from kinesic.analysis.windows import frames_in, running_mean
from kinesic.core.rotation import to_angles
from kinesic.core.skeleton import NOSE, SHOULDERS
from kinesic.head.zero import resting_rotation

_DEGREES_A_WIDTH = 180.0
"""How far the head turns when the nose moves by a shoulder width: it swings on a third of one."""
_LEAST_DEGREES_A_SECOND, _LEAST_STROKE_DEGREES = 10.0, 4.0
_LONGEST_STROKE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.6, 0.16
_CARRIED_SPEED, _CARRIED_SECONDS, _CARRIED_SHARE = 0.1, 2.0, 0.5
_LEAST_CARRIED_STROKE_DEGREES = 8.0


class _Gesture(NamedTuple):
    tier: str
    label: str
    axis: int
    fewest_strokes: int


# To one side and back is only a glance, so a shake needs three strokes.
_GESTURES = (_Gesture("nods", "nod", 1, 2), _Gesture("shakes", "shake", 0, 3))


@dataclass(frozen=True)
class _Stroke:
    frames: slice
    degrees: float


class _Turn(NamedTuple):
    speed: np.ndarray
    """(frames, 2) of degrees a second: from side to side, and up and down."""
    least_stroke: np.ndarray
    """(frames,) of degrees."""


def _head_turn(motion: Motion) -> _Turn:
    least = np.full(len(motion.time), _LEAST_STROKE_DEGREES)
    if (rotation := motion.head_rotation) is not None:
        angles = to_angles(resting_rotation(rotation).T @ rotation)
        return _Turn(motion.rates(angles[:, :2])[0], least)
    if motion.body is None:
        return _Turn(np.full((len(motion.time), 2), np.nan), least)
    nose = motion.body.joint(NOSE)
    relative, absolute = nose.velocity, motion.rates(nose.in_picture)[0]
    # The nose must move both on the body and in the picture, or it is a sway or a shrug.
    speed = lesser(relative, absolute)
    # While the camera carries everything along, only the shoulders tell, and less exactly.
    is_carried = _is_carried(motion, lesser(absolute, absolute - relative))
    speed[is_carried], least[is_carried] = relative[is_carried], _LEAST_CARRIED_STROKE_DEGREES
    speed[is_carried & np.isnan(motion.body.pixels[:, SHOULDERS, 0]).any(axis=1)] = np.nan
    return _Turn(_DEGREES_A_WIDTH * speed, least)


def _is_carried(motion: Motion, shared: np.ndarray) -> np.ndarray:
    """Whether the nose and the neck keep moving together, with the velocity `shared`."""
    width = frames_in(_CARRIED_SECONDS, motion.time)
    return running_mean(np.linalg.norm(shared, axis=1) > _CARRIED_SPEED, width) > _CARRIED_SHARE


def nod_events(motion: Motion) -> list[Event]:
    turn, least = _head_turn(motion)
    travel = np.nan_to_num(turn) * (motion.ends - motion.time)[:, None]
    events = []
    for tier, label, axis, fewest in _GESTURES:
        for chain in _chains(motion, _strokes(motion, turn[:, axis], travel[:, axis], least)):
            frames = slice(chain[0].frames.start, chain[-1].frames.stop)
            distances = np.abs(travel[frames]).sum(axis=0)
            returns = abs(sum(s.degrees for s in chain)) < 0.6 * max(abs(s.degrees) for s in chain)
            if (
                len(chain) >= fewest
                and distances[axis] > 1.5 * distances[1 - axis]
                and (returns or len(chain) > 2)
            ):
                events.append(motion.event(tier, label, frames))
    return events


def _strokes(
    motion: Motion, speed: np.ndarray, travel: np.ndarray, least: np.ndarray
) -> list[_Stroke]:
    signs = np.diff(np.sign(np.nan_to_num(speed)), prepend=0) != 0
    runs = runs_of(np.abs(speed) >= _LEAST_DEGREES_A_SECOND, motion.breaks | signs)
    turned = np.append(0, np.cumsum(travel))
    return [
        _Stroke(run, turned[run.stop] - turned[run.start])
        for run in runs
        if abs(turned[run.stop] - turned[run.start]) >= least[run.start]
        if motion.ends[run.stop - 1] - motion.time[run.start] <= _LONGEST_STROKE_SECONDS
    ]


def _chains(motion: Motion, strokes: list[_Stroke]) -> list[list[_Stroke]]:
    chains: list[list[_Stroke]] = []
    for stroke in strokes:
        if chains and _follows(motion, chains[-1][-1], stroke):
            chains[-1].append(stroke)
        else:
            chains.append([stroke])
    return chains


def _follows(motion: Motion, first: _Stroke, second: _Stroke) -> bool:
    end, start = first.frames.stop, second.frames.start
    soon = motion.time[start] - motion.ends[end - 1] <= _LONGEST_PAUSE_SECONDS
    return soon and first.degrees * second.degrees < 0 and not motion.breaks[end : start + 1].any()
