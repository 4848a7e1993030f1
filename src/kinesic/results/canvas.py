"""Lines and discs at fractions of a pixel, on RGB pictures and on a video's planes alike."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from kinesic.io.yuv_frame import PLANE_STEPS, YuvFrame

Colour = tuple[int, int, int]
_FRACTION_BITS = 4
_FURTHEST_PIXELS = 30_000
"""Other trackers put unseen points anywhere, and OpenCV's integers would overflow."""


class Canvas:
    """Draws in place. Positions and widths are in the picture's pixels."""

    def __init__(self, target: np.ndarray | YuvFrame) -> None:
        self.target = target
        height, width = (target.planes[0] if isinstance(target, YuvFrame) else target).shape[:2]
        self.size = width, height

    def lines(self, ends: np.ndarray, colour: Colour, width: float) -> None:
        """`ends` is (lines, 2, 2). They are round, so a line of no length is a dot."""
        if len(ends):
            for pixels, step, ink in self._layers(colour):
                lines, thickness = _fixed_point(ends, step), max(round(width / step), 1)
                cv2.polylines(pixels, lines, False, ink, thickness, cv2.LINE_AA, _FRACTION_BITS)

    def discs(
        self, centres: np.ndarray, colour: Colour, radius: float, hollow: bool = False
    ) -> None:
        if len(centres):
            for pixels, step, ink in self._layers(colour):
                fixed, outline = round(radius / step * 2**_FRACTION_BITS), 1 if hollow else -1
                for centre in _fixed_point(centres, step).tolist():
                    cv2.circle(pixels, centre, fixed, ink, outline, cv2.LINE_AA, _FRACTION_BITS)

    def fill(self, outline: np.ndarray, colour: Colour) -> None:
        """Replace every pixel within a convex polygon of (corners, 2). Nothing is blended."""
        for pixels, step, ink in self._layers(colour):
            cv2.fillConvexPoly(pixels, _fixed_point(outline, step), ink, cv2.LINE_8, _FRACTION_BITS)

    def text(self, centre: np.ndarray, text: str, colour: Colour, scale: float) -> None:
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        for pixels, step, ink in self._layers(colour):
            corner = (np.add(centre, (-width / 2, 0.42 * height)) / step).astype(int).tolist()
            cv2.putText(pixels, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale / step, ink, 1)

    def _layers(self, colour: Colour) -> Iterator[tuple[np.ndarray, int, Any]]:
        if isinstance(self.target, YuvFrame):
            yield from zip(
                self.target.planes, PLANE_STEPS, self.target.values_of(colour), strict=True
            )
        else:
            yield self.target, 1, colour


def _fixed_point(points: np.ndarray, step: int) -> Any:
    in_plane = (points.clip(-_FURTHEST_PIXELS, _FURTHEST_PIXELS) - (step - 1) / 2) / step
    return np.rint(in_plane * 2**_FRACTION_BITS).astype(np.int32)
