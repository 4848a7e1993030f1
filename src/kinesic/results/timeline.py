"""The frames that tracks cover."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_DEFAULT_RATE = 25.0


@dataclass(frozen=True)
class Timeline:
    """Arrays of shape (frames,). A `frame_index` is a position in them, not a frame's number."""

    frame: np.ndarray
    time: np.ndarray
    shot: np.ndarray
    file: tuple[str, ...] | None = None
    """Only for stills."""

    @cached_property
    def rate(self) -> float:
        """The usual frames a second."""
        return 1 / usual_step(self.time)


def usual_step(time: np.ndarray) -> float:
    """Seconds from one frame to the next. Steps near the median are averaged, to undo rounding."""
    steps = np.diff(time)
    steps = steps[steps > 1e-4]
    if not len(steps):
        return 1 / _DEFAULT_RATE
    return float(steps[np.abs(steps / np.sort(steps)[len(steps) // 2] - 1) < 0.3].mean())
