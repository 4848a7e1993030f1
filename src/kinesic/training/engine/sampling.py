"""Drawing examples by weight, and keeping some groups out of training."""

import zlib
from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item")


class WeightedSampler(Generic[Item]):
    def __init__(self, weights: Mapping[Item, float]) -> None:
        self.items, self.bounds = list(weights), np.cumsum(list(weights.values()))

    def __len__(self) -> int:
        return len(self.items)

    def draw(self, rng: np.random.Generator) -> Item:
        return self.items[np.searchsorted(self.bounds, rng.random() * self.bounds[-1])]


def held_out_groups(groups: set[str], share: float) -> set[str]:
    """Ordering by a hash of the name holds the same people out of every recipe."""
    ordered = sorted(groups, key=lambda name: (zlib.crc32(name.encode()), name))
    return set(ordered[: round(share * len(groups))])
