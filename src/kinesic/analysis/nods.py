"""Nods and shakes: quick turns of the head to and fro."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import Motion
from kinesic.core.rotation import to_angles
from kinesic.core.skeleton import NOSE
from kinesic.head.zero import resting_rotation

_DEGREES_A_WIDTH = 180.0
"""How far the head turns when the nose moves by a shoulder width: it swings on a third of one."""
_LEAST_DEGREES_A_SECOND, _LEAST_STROKE_DEGREES = 10.0, 4.0
_LONGEST_STROKE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.6, 0.16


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


def head_turn(motion: Motion) -> np.ndarray:
    """(frames, 2) of degrees a second: from side to side, and up and down."""
    if (rotation := motion.head_rotation) is not None:
        return motion.rates(to_angles(resting_rotation(rotation).T @ rotation)[:, :2])[0]
    if motion.body is None:
        return np.full((len(motion.time), 2), np.nan)
    absolute = motion.body.joint(NOSE).velocity
    relative = absolute - np.nan_to_num(motion.rates(motion.body.neck)[0])
    # The nose must move both in the picture and on the body, or it is a sway or a shrug.
    lesser = np.where(np.abs(absolute) < np.abs(relative), absolute, relative)
    return _DEGREES_A_WIDTH * lesser * (absolute * relative > 0)


def nod_events(motion: Motion) -> list[Event]:
    turn = head_turn(motion)
    travel = np.nan_to_num(turn) * (motion.ends - motion.time)[:, None]
    events = []
    for tier, label, axis, fewest in _GESTURES:
        for chain in _chains(motion, _strokes(motion, turn[:, axis], travel[:, axis])):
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


def _strokes(motion: Motion, speed: np.ndarray, travel: np.ndarray) -> list[_Stroke]:
    signs = np.diff(np.sign(np.nan_to_num(speed)), prepend=0) != 0
    runs = runs_of(np.abs(speed) >= _LEAST_DEGREES_A_SECOND, motion.breaks | signs)
    turned = np.append(0, np.cumsum(travel))
    return [
        _Stroke(run, turned[run.stop] - turned[run.start])
        for run in runs
        if abs(turned[run.stop] - turned[run.start]) >= _LEAST_STROKE_DEGREES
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
