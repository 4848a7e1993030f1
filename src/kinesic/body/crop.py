"""Where the pose network looks, given where a person is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kinesic.core.warp import Size, view_around

FINDER_POINT_ABOVE_NECK = 0.45
"""The finder marks the chin, in shoulder widths, since a close-up may not show the neck."""


def below(points: ArrayLike, distance: ArrayLike, angle: float) -> np.ndarray:
    """Points moved towards the feet of people who are turned clockwise by `angle`."""
    return np.add(points, np.multiply.outer(distance, (-math.sin(angle), math.cos(angle))))


@dataclass(frozen=True)
class BodyCrop:
    pixels: int = 160
    span: float = 3.8
    """The side of the crop, in shoulder widths."""
    drop: float = 0.3
    """How far its centre lies below the neck, in shoulder widths."""

    @property
    def size(self) -> Size:
        return self.pixels, self.pixels

    def view(self, box: np.ndarray, angle: float = 0.0, flip: bool = False) -> np.ndarray:
        """A box is the neck's x and y, and the frontal shoulder width."""
        x, y, width = box.tolist()
        step = width * self.span / self.pixels
        return view_around(below((x, y), self.drop * width, angle), step, self.size, angle, flip)
