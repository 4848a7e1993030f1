"""Many spans of frames at once, so that a long recording needs no loop over its events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Spans:
    """Each goes from its start up to, but not including, its stop. They may overlap or be empty.

    A statistic takes a value for each frame, and gives one for each span. It leaves out NaN, and
    is NaN where nothing is left.
    """

    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of_runs(cls, flags: np.ndarray, breaks: np.ndarray | None = None) -> "Spans":
        """The runs of true values. `breaks` is true at each frame that must begin a new run."""
        starts = flags & ~np.append(False, flags[:-1])
        if breaks is not None:
            starts |= flags & breaks
        stops = flags & np.append(starts[1:] | ~flags[1:], True)
        return cls(np.flatnonzero(starts), np.flatnonzero(stops) + 1)

    @classmethod
    def of_slices(cls, slices: Iterable[slice]) -> "Spans":
        return cls(*np.array([(s.start, s.stop) for s in slices], int).reshape(-1, 2).T)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Any) -> "Spans":
        return Spans(self.starts[chosen], self.stops[chosen])

    def slices(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), self.stops.tolist()))

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    @cached_property
    def frames(self) -> np.ndarray:
        """Those of all spans, one span after another."""
        return np.arange(self.lengths.sum()) + self.repeated(self.starts - self._offsets)

    @property
    def _offsets(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def packed(self) -> "Spans":
        """The same spans, over an array that has a value for each of `frames`."""
        return Spans(self._offsets, self._offsets + self.lengths)

    def repeated(self, values: np.ndarray) -> np.ndarray:
        """From a value for each span to one for each of `frames`."""
        return np.repeat(values, self.lengths, axis=0)

    def batches(self, frames: int) -> Iterator[slice]:
        """Consecutive spans that have about this many frames together. There is at least one."""
        firsts = np.flatnonzero(np.diff(self._offsets // frames, prepend=0)).tolist()
        return map(slice, [0, *firsts], [*firsts, len(self)])

    def mask(self, count: int) -> np.ndarray:
        """For each of `count` frames, whether it is in a span."""
        order = np.argsort(self.starts, kind="stable")
        edges = np.column_stack([self.starts[order], self.stops[order]]).ravel()
        lengths = np.diff(np.maximum.accumulate(np.concatenate([[0], edges, [count]])))
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)

    def around(self, inner: "Spans") -> "Spans":
        """For each of `inner`, the one of these ordered spans that it begins in."""
        return self[np.searchsorted(self.starts, inner.starts, "right") - 1]

    def trimmed(self, flags: np.ndarray) -> "Spans":
        """From each one's first true frame to its last. Those that have none are left out."""
        frames = np.flatnonzero(flags)
        first, after = np.searchsorted(frames, self.starts), np.searchsorted(frames, self.stops)
        return Spans(frames[first[after > first]], frames[after[after > first] - 1] + 1)

    def max(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.fmax, values[self.frames])

    def min(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.fmin, values[self.frames])

    def count(self, values: np.ndarray) -> np.ndarray:
        """How many frames have a value."""
        return np.nan_to_num(self._reduced(np.add, np.isfinite(values[self.frames])))

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self._sum_and_count(values)[0]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.divide(*self._sum_and_count(values))

    def argmax(self, values: np.ndarray) -> np.ndarray:
        """The first frame with the highest value, or -1."""
        is_top = values[self.frames] == self.repeated(self.max(values))
        first = self._reduced(np.fmin, np.where(is_top, self.frames, np.nan))
        return np.nan_to_num(first, nan=-1).astype(int)

    def _sum_and_count(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = np.isfinite(taken := values[self.frames])
        count, total = (self._reduced(np.add, x) for x in (known, np.where(known, taken, 0)))
        return np.where(count > 0, total, np.nan), count

    def _reduced(self, operation: np.ufunc, taken: np.ndarray) -> np.ndarray:
        result, has_frames = np.full((len(self), *taken.shape[1:]), np.nan), self.lengths > 0
        kind = float if operation is np.add else None
        result[has_frames] = operation.reduceat(taken, self._offsets[has_frames], dtype=kind)
        return result


def at_frames(values: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """`values[frames]`, and NaN where a frame is -1."""
    return np.where(frames >= 0, values[frames].T, np.nan).T
