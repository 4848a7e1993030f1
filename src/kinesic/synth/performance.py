"""The drawn figure performing gestures, nods and shakes whose times are known."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinesic.core.skeleton import EYES, NOSE, WRISTS
from kinesic.synth.figure import Look, draw_figure, pose_from
from kinesic.synth.gesture_clip import REST, minimum_jerk, studio

SIZE, NECK, WIDTH = (480, 360), (240, 130), 96
_HANDS = ("left_hand", "right_hand")
_NOD, _SHAKE = [(0, 0.07), (0, 0)], [(0.06, 0), (-0.06, 0)]
"""Where the face goes in each stroke, in shoulder widths."""


class Event(NamedTuple):
    """A true annotation, with its start and end in seconds."""

    tier: str
    label: str
    start: float
    end: float


@dataclass
class _Keyframes:
    """Values over time, joined by minimum-jerk movements."""

    times: list[float]
    values: list[np.ndarray]

    def move(self, start: float, end: float, value: np.ndarray) -> None:
        self.times += [start, end]
        self.values += [self.values[-1], value]

    def at(self, time: float) -> np.ndarray:
        after = bisect.bisect(self.times, time)
        if after == len(self.times):
            return self.values[-1]
        (start, end), (a, b) = self.times[after - 1 : after + 1], self.values[after - 1 : after + 1]
        return a + minimum_jerk((time - start) / (end - start)) * (b - a)


class Performance:
    """A random performance of some `seconds`. `events` says what happens when."""

    def __init__(self, seed: int, seconds: float) -> None:
        rng = np.random.default_rng(seed)
        self.seconds, self.look = seconds, Look.random(rng)
        self.events: list[Event] = []
        self._arms = [_Keyframes([0.0], [np.array(REST)]) for _ in _HANDS]
        self._face = _Keyframes([0.0], [np.zeros(2)])
        time = 0.0
        while time < seconds - 6:
            self.events.append(Event("rest", "rest", time, time := time + rng.uniform(0.7, 1.5)))
            time = self._gesture(rng, time)
        self.events.append(Event("rest", "rest", time, seconds))
        time = 0.0
        while (time := time + rng.uniform(1.2, 3)) < seconds - 2:
            time = self._nod_or_shake(rng, time)

    def _gesture(self, rng: np.random.Generator, time: float) -> float:
        """Up from rest, through one or two holds, and back."""
        sides, pose = ([0], [1], [0, 1])[rng.integers(3)], np.array(REST)
        start = time
        for holds_left in range(rng.integers(1, 3), -1, -1):
            pose = _raised_arm(rng, pose) if holds_left else np.array(REST)
            arrival = time + rng.uniform(0.4, 0.7)
            hold = rng.uniform(0.35, 0.9)
            end = arrival + hold if holds_left else arrival
            for side in sides:
                self._arms[side].move(time, arrival, pose)
                self.events.append(Event(_HANDS[side], "movement", time, arrival))
                if holds_left:
                    self.events.append(Event(_HANDS[side], "hold", arrival, end))
            time = end
        self.events.append(Event("gestures", "gesture", start, time))
        return time

    def _nod_or_shake(self, rng: np.random.Generator, start: float) -> float:
        is_nod, repeats, stroke = rng.random() < 0.5, rng.integers(1, 3), rng.uniform(0.2, 0.28)
        values = _NOD * repeats if is_nod else [*_SHAKE * repeats, (0, 0)]
        times = start + stroke * np.arange(len(values) + 1)
        for (begin, end), value in zip(itertools.pairwise(times), values, strict=True):
            self._face.move(begin, end, np.array(value))
        label = "nod" if is_nod else "shake"
        self.events.append(Event(f"{label}s", label, start, times[-1]))
        return times[-1]

    def joints(self, time: float) -> np.ndarray:
        """The true joints (joints, 2) in pixels, at a time in seconds."""
        xy = pose_from(np.array([arm.at(time) for arm in self._arms]))
        xy[[NOSE, *EYES]] += self._face.at(time)
        return xy * WIDTH + NECK

    def frames(self, rate: float) -> Iterator[tuple[float, np.ndarray]]:
        """The clip, as pairs of seconds and RGB pictures."""
        backdrop = studio(SIZE)
        for time in np.arange(0, self.seconds, 1 / rate).tolist():
            draw_figure(canvas := backdrop.copy(), self.joints(time), self.look)
            yield time, canvas


def _raised_arm(rng: np.random.Generator, before: np.ndarray) -> np.ndarray:
    """A random arm whose hand is well away from that of `before`, and on its own side."""
    while True:
        arm = rng.uniform((10, 75, 0.8), (70, 175, 1))
        there, here = (pose_from(np.array([own, own]))[WRISTS[0]] for own in (arm, before))
        if np.linalg.norm(there - here) > 0.45 and there[1] < 0.95 and there[0] < 1.75:
            return arm
