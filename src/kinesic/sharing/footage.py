"""The recording of some tracks, opened and read beside them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import HEAD_POSITION
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Image, Recording, Span
from kinesic.io.depth.intrinsics import Intrinsics
from kinesic.io.depth.sources import is_depth
from kinesic.io.sources import existing_paths
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.results.formats.choose import holds_tracks
from kinesic.results.tracks import Tracks

GivenPath = str | os.PathLike[str]
_SAME_TIME_SECONDS = 1e-5


def recording_of(tracks: Tracks, named: GivenPath | None) -> Path | None:
    """The one that is named, or else the one that the tracks name, if it is still there."""
    if named is not None:
        return existing_paths(named)[0]
    stated = Path(tracks.metadata.source)
    is_there = tracks.metadata.source and os.path.exists(stated) and not holds_tracks(stated)
    return stated if is_there else None


@contextmanager
def open_recording(
    tracks: Tracks, path: Path | None, intrinsics: Intrinsics = None
) -> Iterator[Recording[Any]]:
    """Raises a KinesicError if there is none, or if it cannot be that of the tracks."""
    if path is None:
        raise KinesicError("the recording of these tracks was not found: pass --recording")
    fps = tracks.timeline.rate if path.is_dir() else None
    job: BodyJob | HeadJob = BodyJob((path,), fps=fps)
    if HEAD_POSITION.name in tracks.series and is_depth(path):
        job = HeadJob((path,), fps=fps, intrinsics=intrinsics)
    with job.open() as (recording,):
        if min(size := tracks.metadata.size) and size != recording.size:
            sizes = " and ".join("{} x {}".format(*own) for own in (size, recording.size))
            raise KinesicError(f"the tracks and {path} have pictures of {sizes}")
        yield recording


def span_within(tracks: Tracks, start: float | None, end: float | None) -> Span:
    """From the first to just past the last of the tracks' frames that lie between these times."""
    if tracks.files is not None and len(tracks.frame) > 1:
        raise KinesicError("this needs a recording or one picture, not several unrelated pictures")
    asked, time = Span(start or 0.0, np.inf if end is None else end), np.nan_to_num(tracks.time)
    if not 0 <= asked.start < asked.end:
        raise KinesicError("--start must be 0 or more, and before --end")
    if not len(within := time[asked.holds(time)]):
        raise KinesicError(
            f"no frame lies in that span: the tracks are from {time[0]:.2f} to {time[-1]:.2f} s"
        )
    return Span(float(within[0]), float(within[-1]) + _SAME_TIME_SECONDS)


def frames_beside(
    recording: Recording[Image], tracks: Tracks, span: Span
) -> Iterator[tuple[float, Image, int | None]]:
    """Each readable frame's own time, its image, and the tracks' frame that is nearest, if any.

    Other tools' tracks have rounded times, or frames of their own, so frames are not counted off.
    """
    times, near = np.nan_to_num(tracks.time), 0.5 / tracks.timeline.rate
    middles, wanted = (times[1:] + times[:-1]) / 2, widened(span, tracks)
    is_empty = True
    for frame in recording.all_frames(wanted):
        time = float(np.nan_to_num(frame.time))
        if time > wanted.end + 1:
            break
        if frame.image is not None and wanted.holds(time):
            index, is_empty = int(np.searchsorted(middles, time)), False
            yield time, frame.image, index if abs(times[index] - time) <= near * 1.01 else None
    if is_empty:
        raise KinesicError(f"{recording.path} has no readable frame at {span.start:.2f} s")


def widened(span: Span, tracks: Tracks) -> Span:
    """By as much as the tracks' times may have been rounded."""
    margin = min(0.002, 0.2 / tracks.timeline.rate)
    return Span(span.start - margin, span.end + margin)
