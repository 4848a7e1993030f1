"""Parts of the picture that the user wants covered, such as a name tag or a missed face."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Span
from kinesic.core.warp import Size
from kinesic.tracking.region import Region


@dataclass(frozen=True)
class Area:
    region: Region
    span: Span

    def outline(self, size: Size) -> np.ndarray:
        left, top, right, bottom = self.region.pixels(size)
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])

    def check_overlaps(self, size: Size, written: Span) -> None:
        """A cover that covers nothing is a mistake that must not pass unseen."""
        if (self.outline(size)[0] >= size).any():
            raise KinesicError(f"--cover lies outside the picture of {size[0]} x {size[1]} pixels")
        if self.span.end <= written.start or self.span.start >= written.end:
            raise KinesicError("--cover lies outside the time that is written")


def area_from(numbers: Sequence[float]) -> Area:
    """From left, top, right and bottom, and perhaps a start and an end in seconds."""
    with suppress(KinesicError, TypeError, ValueError):
        left, top, right, bottom, *seconds = map(float, numbers)
        start, end = seconds or (0, np.inf)
        if 0 <= start < end:
            return Area(Region(left, top, right, bottom), Span(start, end))
    raise KinesicError(
        "--cover needs 0 <= left < right, 0 <= top < bottom, and perhaps 0 <= start < end, "
        f"not {numbers}"
    )
