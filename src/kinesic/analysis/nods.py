"""Nods and shakes: quick turns of the head to and fro."""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import BodyMotion, Motion
from kinesic.core.rotation import to_angles
from kinesic.core.skeleton import NOSE
from kinesic.head.zero import resting_rotation

_DEGREES_A_WIDTH = 180.0
"""How far the head turns when the nose moves by a shoulder width: it swings on a third of one."""
_LEAST_SPEED, _LEAST_STROKE = 10.0, 4.0
"""Degrees a second, and degrees."""
_LONGEST_STROKE, _LONGEST_PAUSE = 0.6, 0.16
_KINDS = {"nods": ("nod", 1, 2), "shakes": ("shake", 0, 3)}
"""The label, the axis, and the fewest strokes. To one side and back is only a glance."""


@dataclass(frozen=True)
class _Stroke:
    frames: slice
    degrees: float


def head_turn(motion: Motion) -> np.ndarray:
    """(frames, 2) of degrees a second: from side to side, and up and down."""
    if isinstance(motion, BodyMotion):
        own = motion.rates(motion.xy[:, NOSE])[0]
        relative = own - np.nan_to_num(motion.rates(motion.neck)[0])
        # The nose must move both in the picture and on the body, or it is a sway or a shrug.
        lesser = np.where(np.abs(own) < np.abs(relative), own, relative)
        return _DEGREES_A_WIDTH * lesser * (own * relative > 0)
    rotation = motion.measured("rotation")
    return motion.rates(to_angles(resting_rotation(rotation).T @ rotation)[:, :2])[0]


def nod_events(motion: Motion) -> list[Event]:
    turn = head_turn(motion)
    travel = np.nan_to_num(turn) * (motion.ends - motion.time)[:, None]
    events = []
    for tier, (label, axis, fewest) in _KINDS.items():
        for chain in _chains(motion, _strokes(motion, turn[:, axis], travel[:, axis])):
            frames = slice(chain[0].frames.start, chain[-1].frames.stop)
            ways = np.abs(travel[frames]).sum(axis=0)
            returns = abs(sum(s.degrees for s in chain)) < 0.6 * max(abs(s.degrees) for s in chain)
            if (
                len(chain) >= fewest
                and ways[axis] > 1.5 * ways[1 - axis]
                and (returns or len(chain) > 2)
            ):
                events.append(motion.event(tier, label, frames))
    return events


def _strokes(motion: Motion, speed: np.ndarray, travel: np.ndarray) -> list[_Stroke]:
    signs = np.diff(np.sign(np.nan_to_num(speed)), prepend=0) != 0
    runs = runs_of(np.abs(speed) >= _LEAST_SPEED, motion.breaks | signs)
    way = np.append(0, np.cumsum(travel))
    return [
        _Stroke(run, way[run.stop] - way[run.start])
        for run in runs
        if abs(way[run.stop] - way[run.start]) >= _LEAST_STROKE
        if motion.ends[run.stop - 1] - motion.time[run.start] <= _LONGEST_STROKE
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
    soon = motion.time[start] - motion.ends[end - 1] <= _LONGEST_PAUSE
    return soon and first.degrees * second.degrees < 0 and not motion.breaks[end : start + 1].any()
