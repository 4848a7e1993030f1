"""Painting over heads, and drawing on the paint the hands that it hides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kinesic.core.channels import BODY
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording, Span
from kinesic.core.skeleton import WRISTS
from kinesic.core.warp import Size
from kinesic.results.canvas import Canvas
from kinesic.results.draw import Strokes, strokes_of
from kinesic.results.tracks import Tracks
from kinesic.sharing.areas import Area
from kinesic.sharing.covers import Covers, are_covered
from kinesic.sharing.heads import HeadSearch, heads_in_tracks
from kinesic.tracking.options import Progress

COVER = (72, 74, 80)
_SEARCH_MARGIN_SECONDS = 2.0
"""Around the frames that are written, since a head may be found only before or after them."""


class Hider:
    """Making one searches the recording. The tracks can only add to what that finds."""

    def __init__(
        self,
        recording: Recording[Picture],
        tracks: Sequence[Tracks],
        span: Span,
        areas: Sequence[Area] = (),
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        for area in areas:
            area.check_overlaps(recording.size, span)
        around = Span(span.start - _SEARCH_MARGIN_SECONDS, span.end + _SEARCH_MARGIN_SECONDS)
        found = HeadSearch(recording).run(around, threads, progress)
        self.covers = Covers(found + [h for own in tracks for h in heads_in_tracks(own, around)])
        self.areas, self.size = areas, recording.size

    def hide(self, canvas: Canvas, time: float) -> list[np.ndarray]:
        """Returns the outlines of what it has covered."""
        outlines = self.covers.at(time)
        outlines += [area.outline(self.size) for area in self.areas if area.span.holds(time)]
        for outline in outlines:
            canvas.fill(outline, COVER)
        return outlines


def covered_strokes(
    tracks: Tracks, frame_index: int, outlines: list[np.ndarray], size: Size
) -> Iterator[Strokes]:
    """Each hand or face that a cover touches, whole, and each forearm that ends under one."""
    for row in tracks.rows_at(frame_index) if outlines else ():
        for strokes in strokes_of(tracks, row, size):
            if strokes.channel.name != BODY.name:
                if are_covered(strokes.lines, outlines).any():
                    yield strokes
                continue
            wrists = tracks.series[BODY.name].values[row, WRISTS, :2]
            wrists = wrists[are_covered(wrists, outlines)]
            yield replace(
                strokes,
                lines=strokes.lines[_are_among(strokes.lines, wrists).any(axis=1)],
                dots=strokes.dots[_are_among(strokes.dots, wrists)],
                small_dots=strokes.small_dots[:0],
                rings=strokes.rings[_are_among(strokes.rings, wrists)],
            )


def _are_among(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (points[..., None, :] == others).all(axis=-1).any(axis=-1)
