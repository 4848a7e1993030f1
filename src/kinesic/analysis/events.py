"""Labelled spans of time, and the runs of frames that they are made from."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinesic.analysis.spans import Spans


@dataclass(frozen=True, slots=True)
class Event:
    person: int
    tier: str
    label: str
    start: float
    end: float
    confidence: float = math.nan
    """From 0 to 1: how well it was tracked, times how clearly it passes its thresholds."""
    peak_time: float = math.nan
    """Of the frame in which its speed is highest."""
    hand: str = ""
    """If it is about a hand: left, right or both."""

    @property
    def duration(self) -> float:
        return self.end - self.start


def clarity(amount: Any, least: Any) -> np.ndarray:
    """A half for an amount that just reaches its threshold, and 1 from twice that on."""
    return np.clip(np.divide(amount, np.multiply(2, least)), 0, 1)


def runs_of(flags: np.ndarray, breaks: np.ndarray | None = None) -> list[slice]:
    """The runs of true values. `breaks` is true at each frame that must begin a new run."""
    return Spans.of_runs(flags, breaks).slices()
