"""The numbers of one channel."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinesic.core.blocks import GrowingArray, blocks
from kinesic.core.channels import Channel, Points


@dataclass(frozen=True, eq=False)
class Series:
    """Three arrays with the same leading axes, which indexing acts on. What is unseen is NaN."""

    channel: Channel
    values: np.ndarray
    """(..., *channel.value_shape)."""
    confidence: np.ndarray
    """(..., *channel.confidence_shape), from 0 to 1."""
    filled: np.ndarray
    """Of the same shape: true where a gap was bridged."""

    @classmethod
    def measured(cls, channel: Channel, values: Any, confidence: Any) -> "Series":
        """With nothing filled in. It shares the memory of the arrays that it is given."""
        confidence = np.asarray(confidence)
        return cls(channel, np.asarray(values), confidence, np.zeros(confidence.shape, bool))

    @classmethod
    def empty(cls, channel: Channel, *leading: int) -> "Series":
        shapes = channel.value_shape, channel.confidence_shape
        values, confidence = (np.full((*leading, *shape), np.nan, np.float32) for shape in shapes)
        return cls.measured(channel, values, confidence)

    def __getitem__(self, rows: Any) -> "Series":
        return Series(self.channel, self.values[rows], self.confidence[rows], self.filled[rows])

    def __setitem__(self, rows: Any, other: "Series") -> None:
        self.values[rows], self.confidence[rows] = other.values, other.confidence
        self.filled[rows] = other.filled

    def copy(self) -> "Series":
        return Series(self.channel, self.values.copy(), self.confidence.copy(), self.filled.copy())

    @property
    def is_seen(self) -> np.ndarray:
        """Over the leading axes: whether anything of the channel is seen."""
        seen = np.isfinite(self.confidence)
        return np.asarray(seen.any(axis=-1)) if self.channel.confidence_shape else seen

    def mean_confidence(self) -> np.ndarray:
        """For points: over those that are seen, or NaN if none is."""
        seen = np.isfinite(self.confidence)
        total = self.confidence.sum(axis=-1, dtype=float, where=seen)
        with np.errstate(invalid="ignore"):
            return (total / seen.sum(axis=-1)).astype(self.confidence.dtype)

    def xy_confidence(self) -> np.ndarray:
        """For points: (..., points, 3), as most other tools store them."""
        return np.concatenate([self.values[..., :2], self.confidence[..., None]], axis=-1)


class GrowingSeries:
    """Blocks of a series end to end, after `unseen` empty rows."""

    def __init__(self, channel: Channel, unseen: int = 0) -> None:
        self._channel, self._arrays = channel, [GrowingArray() for _ in range(3)]
        for rows in blocks(unseen):
            self.append(Series.empty(channel, rows.stop - rows.start))

    def append(self, block: Series) -> None:
        arrays = block.values, block.confidence, block.filled
        for grown, rows in zip(self._arrays, arrays, strict=True):
            grown.append(rows)

    def take(self) -> Series:
        return Series(self._channel, *(grown.take() for grown in self._arrays))


def all_finite(values: np.ndarray) -> np.ndarray:
    """Along the last axis. For a short one, this is several times as fast as `all`."""
    return functools.reduce(np.logical_and, np.moveaxis(np.isfinite(values), -1, 0))


def points_among(series: Iterable[Series]) -> list[tuple[Points, Series]]:
    return [(item.channel, item) for item in series if isinstance(item.channel, Points)]


def position_of(rotation: Series, among: dict[str, Series]) -> np.ndarray:
    """(..., 3): where a rotated object is, or NaN if no channel says so."""
    position = among.get(f"{rotation.channel.name}_position")
    return position.values if position else np.full(rotation.values.shape[:-1], np.nan)
