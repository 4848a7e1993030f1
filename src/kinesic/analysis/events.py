"""Labelled spans of time, and the runs of frames that they are made from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Event:
    person: int
    tier: str
    label: str
    start: float
    end: float

    @property
    def duration(self) -> float:
        return self.end - self.start


def runs_of(flags: np.ndarray, breaks: np.ndarray | None = None) -> list[slice]:
    """The runs of true values. `breaks` is true at each frame that must begin a new run."""
    starts = flags & ~np.append(False, flags[:-1])
    if breaks is not None:
        starts |= flags & breaks
    stops = flags & np.append(starts[1:] | ~flags[1:], True)
    return list(map(slice, np.flatnonzero(starts).tolist(), (np.flatnonzero(stops) + 1).tolist()))
