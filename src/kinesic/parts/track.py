"""The stage that adds parts to body tracks, whether those are new or were saved."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

import numpy as np

from kinesic.core.channels import BODY
from kinesic.core.picture import Picture
from kinesic.core.recording import Fault, Frame, Recording
from kinesic.core.series import Series
from kinesic.core.skeleton import box_of
from kinesic.io.archive import Packed
from kinesic.parts.part import Body, Memory, Part
from kinesic.results.tracks import Tracks
from kinesic.tracking.chunks import run_stage
from kinesic.tracking.link import rows_by
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.smooth_series import smooth_series
from kinesic.tracking.stage import Stage, indexed_images

TracksT = TypeVar("TracksT", bound=Tracks)


def add_parts(
    recording: Recording[Picture],
    tracks: TracksT,
    parts: Sequence[Part],
    options: Options,
    progress: Progress | None = None,
) -> TracksT:
    """Read the recording once more, and give the tracks with the channels of all these parts."""
    count = len(tracks.row_frame)
    series = {c.name: Series.empty(c, count) for part in parts for c in part.channels}
    widths = np.full(count, np.nan)
    stage = Stage("parts", partial(_estimate_chunk, tracks, parts))
    with closing(run_stage(recording, stage, options, progress)) as results:
        for _, arrays in results:
            rows = arrays["rows"]
            widths[rows] = arrays["widths"]
            for name, target in series.items():
                target.values[rows] = arrays[f"{name} values"]
                target.confidence[rows] = arrays[f"{name} confidence"]
    for rows in () if options.raw else _stretches(tracks, np.isfinite(widths)):
        time, width = tracks.time[tracks.row_frame[rows]], float(np.median(widths[rows]))
        for part in parts:
            for channel in part.channels:
                stretch = series[channel.name][rows]
                smooth_series(time, stretch, width * part.relative_size)
                series[channel.name][rows] = stretch
    joints = tracks.series[BODY.name].copy()
    for part in parts:
        part.mend(joints, series)
    return tracks.with_series([joints, *series.values()])


def body_of(joints: Series) -> Body | None:
    """From one person's joints in one frame, unless too few are seen to tell their size."""
    width = float(box_of(joints.values)[2])
    return Body(joints.values, joints.confidence, width) if width > 1 else None


def _estimate_chunk(
    tracks: Tracks,
    parts: Sequence[Part],
    chunk: range,
    frames: Iterator[Frame[Picture]],
    _: list[Fault],
) -> Packed:
    rows: list[int] = []
    widths: list[float] = []
    found: dict[str, dict[int, Series]] = {c.name: {} for part in parts for c in part.channels}
    memories: dict[tuple[str, int], Memory] = {}
    last_index = -1
    for index, image in indexed_images(tracks.time, chunk, frames):
        follows = tracks.files is None and tracks.shot[index] == tracks.shot[last_index]
        earlier = memories if follows and index == last_index + 1 else {}
        memories, last_index = {}, index
        for row in tracks.rows_at(index):
            if (body := body_of(tracks.series[BODY.name][row])) is None:
                continue
            for part in parts:
                key = part.name, int(tracks.row_person[row])
                memories[key] = earlier.get(key, {})
                for seen in part.estimate(image, body, memories[key]):
                    found[seen.channel.name][len(rows)] = seen
            rows.append(row)
            widths.append(body.width)
    arrays = {"rows": np.array(rows, int), "widths": np.array(widths)}
    for channel in (channel for part in parts for channel in part.channels):
        series = Series.empty(channel, len(rows))
        for position, seen in found[channel.name].items():
            series[position] = seen
        arrays[f"{channel.name} values"] = series.values
        arrays[f"{channel.name} confidence"] = series.confidence
    return {}, arrays


def _stretches(tracks: Tracks, has_body: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of each run of frames that shows one person's body within one shot."""
    seen = np.flatnonzero(has_body)
    for of_person in rows_by(tracks.row_person[seen]):
        frame_index = tracks.row_frame[seen[of_person]]
        breaks = (np.diff(frame_index) > 1) | (np.diff(tracks.shot[frame_index]) != 0)
        yield from np.split(seen[of_person], np.flatnonzero(breaks) + 1)
