"""Skeletons on a plain ground, with nothing of the recording."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Span, check_frame_size
from kinesic.core.series import points_among
from kinesic.core.warp import Size
from kinesic.io.yuv_frame import YuvFrame
from kinesic.results.canvas import Canvas
from kinesic.results.draw import DARK, draw_frame
from kinesic.results.tracks import Tracks

_DEFAULT_SIZE = (1280, 720)
_SMALLEST_SIDE_PIXELS = 16
_FILLED_SHARE = 0.86


def framed(tracks: Tracks, span: Span, size: Size | None) -> Tracks:
    """Fitted into a picture of `size`. Without one they stay as filmed, if that size is known."""
    if size is None and min(tracks.metadata.size):
        return tracks
    size = size or _DEFAULT_SIZE
    if min(size) < _SMALLEST_SIDE_PIXELS:
        raise KinesicError(f"--size needs sides of {_SMALLEST_SIDE_PIXELS} pixels or more")
    check_frame_size(size, "--size")
    frames = np.flatnonzero(span.holds(np.nan_to_num(tracks.time)))
    rows = slice(tracks.rows_at(frames[0]).start, tracks.rows_at(frames[-1]).stop)
    skeletons = [series for _, series in points_among(tracks.series.values())]
    low, high = (
        limit.reduce([limit.reduce(s.values[rows, :, :2], axis=(0, 1)) for s in skeletons])
        for limit in (np.fmin, np.fmax)
    )
    zoom = _FILLED_SHARE * (size / np.fmax(high - low, 1)).min()
    shift = np.subtract(size, 1) / 2 - zoom * (low + high) / 2
    moved = [replace(series, values=series.values * np.float32(zoom)) for series in skeletons]
    for series in moved:
        series.values[..., :2] += shift
    return tracks.with_series(moved).with_metadata(size=size)


def skeleton_frames(tracks: Tracks, span: Span) -> Iterator[tuple[float, YuvFrame]]:
    time = np.nan_to_num(tracks.time)
    for index in np.flatnonzero(span.holds(time)).tolist():
        planes = YuvFrame.filled(tracks.metadata.size, DARK)
        draw_frame(Canvas(planes), tracks, index, None)
        yield float(time[index]), planes
