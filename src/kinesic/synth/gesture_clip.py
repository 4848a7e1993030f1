"""A short clip of the drawn figure: it rests, waves, presents with both hands, and rests again."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from kinesic.core.warp import Size
from kinesic.synth.figure import Look, draw_figure, pose_from

REST, _CHEST = (12, -25, 0.95), (14, -118, 0.85)
_WAVE_IN, _WAVE_OUT, _OPEN = (52, 190, 1), (58, 148, 1), (26, 80, 0.9)
_SCRIPT = (
    (0.0, REST, REST),
    (0.6, REST, REST),
    (1.2, REST, _WAVE_IN),
    (1.5, REST, _WAVE_OUT),
    (1.8, REST, _WAVE_IN),
    (2.1, REST, _WAVE_OUT),
    (2.8, _OPEN, _OPEN),
    (3.3, _OPEN, _OPEN),
    (4.0, _CHEST, REST),
    (4.6, _CHEST, REST),
    (5.3, REST, REST),
    (6.0, REST, REST),
)
"""Seconds, and the left and right arm as `pose_from` takes them."""
SCRIPT_SECONDS = _SCRIPT[-1][0]


def minimum_jerk(phase: float) -> float:
    """The fraction of a smooth movement's distance that is covered at `phase`, from 0 to 1."""
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


@dataclass(frozen=True)
class Actor:
    """A figure that performs the script in a loop."""

    neck: tuple[float, float] = (320, 130)
    width: float = 96
    """The shoulder width in pixels."""
    look: Look = field(default_factory=Look)
    ahead: float = 0.0
    """Seconds into the script at which it starts."""

    def joints(self, time: float) -> np.ndarray:
        """The true joints (joints, 2) in pixels, at a time in seconds."""
        time = (time + self.ahead) % SCRIPT_SECONDS
        after = next(index for index, key in enumerate(_SCRIPT) if key[0] > time)
        (start, *first), (end, *last) = _SCRIPT[after - 1], _SCRIPT[after]
        arms = first + minimum_jerk((time - start) / (end - start)) * np.subtract(last, first)
        return pose_from(arms) * self.width + self.neck


def studio(size: Size) -> np.ndarray:
    """An empty, softly lit backdrop."""
    corners = np.array([[[206, 210, 214], [188, 194, 202]], [[170, 174, 180], [150, 156, 166]]])
    return cv2.resize(corners.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def render(actors: list[Actor], time: float, backdrop: np.ndarray) -> np.ndarray:
    """Draw the actors on a copy of the backdrop."""
    canvas = backdrop.copy()
    for actor in actors:
        draw_figure(canvas, actor.joints(time), actor.look)
    return canvas


def demo_frames(size: Size, rate: float) -> Iterator[tuple[float, np.ndarray]]:
    """The demo clip, as pairs of seconds and RGB pictures."""
    backdrop = studio(size)
    for time in np.arange(0, SCRIPT_SECONDS, 1 / rate).tolist():
        yield time, render([Actor()], time, backdrop)
