"""The part of the picture whose occupant is person 0."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.parse import parse_numbers
from kinesic.core.warp import Size

GivenRegion = str | Sequence[float] | None


@dataclass(frozen=True)
class Region:
    """In pixels, or in fractions of the picture if all four are at most 1."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        if not (0 <= self.left < self.right < math.inf and 0 <= self.top < self.bottom < math.inf):
            raise KinesicError("--region needs 0 <= LEFT < RIGHT and 0 <= TOP < BOTTOM")

    def pixels(self, size: Size) -> tuple[float, float, float, float]:
        """Left, top, right and bottom in a picture of this size."""
        width, height = size if max(astuple(self)) <= 1 else (1, 1)
        return self.left * width, self.top * height, self.right * width, self.bottom * height

    def holds(self, points: np.ndarray, size: Size) -> np.ndarray:
        """For (points, 2). A point outside the picture counts as one at its edge."""
        left, top, right, bottom = self.pixels(size)
        x, y = points.clip(0, np.subtract(size, 1)).T
        return (left <= x) & (x < right) & (top <= y) & (y < bottom)

    def check_overlaps(self, size: Size) -> None:
        left, top, _, _ = self.pixels(size)
        if left >= size[0] or top >= size[1]:
            raise KinesicError(f"--region lies outside the picture of {size[0]} x {size[1]} pixels")


def region_from(given: GivenRegion) -> Region | None:
    if given is None:
        return None
    try:
        left, top, right, bottom = map(
            float, parse_numbers(given) if isinstance(given, str) else given
        )
    except (ValueError, TypeError):
        raise KinesicError(
            f"--region takes four numbers, LEFT,TOP,RIGHT,BOTTOM, not {given!r}"
        ) from None
    return Region(left, top, right, bottom)
