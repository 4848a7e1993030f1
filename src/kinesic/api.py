"""The functions that the docs show."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from kinesic.core.camera import Camera
from kinesic.core.errors import DamagedRecordingWarning
from kinesic.io.depth.extrinsics import Extrinsics
from kinesic.io.depth.intrinsics import Intrinsics
from kinesic.io.sources import InputPaths, existing_paths
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.job import Job
from kinesic.live.trackers import BodyTracker, HeadTracker
from kinesic.results.base import Tracks
from kinesic.results.body import BodyTracks
from kinesic.results.formats.choose import read_tracks
from kinesic.results.formats.known import Known
from kinesic.results.head import HeadTracks
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.region import GivenRegion, region_from

__all__ = [
    "BodyTracker",
    "BodyTracks",
    "Camera",
    "HeadTracker",
    "HeadTracks",
    "load",
    "track_body",
    "track_head",
]


def track_body(
    source: InputPaths,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    stills: bool = False,
    people: str = "main",
    person: int | None = None,
    region: GivenRegion = None,
    raw: bool = False,
    mirrored: bool = False,
    model: str | os.PathLike[str] | None = None,
    finder: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> BodyTracks:
    """Track the upper body in a video, a folder of frames, or unrelated pictures.

    The options are those of `kinesic body`. `progress` is called with the frames done and the
    frames in all. Bad input raises `KinesicError`; a damaged recording gives what could be read,
    with a `DamagedRecordingWarning`.
    """
    options = Options(
        start=start,
        end=end,
        people=people,
        person=person,
        region=region_from(region),
        stills=stills,
        raw=raw,
        threads=threads,
    )
    job = BodyJob(
        tuple(existing_paths(source)),
        options,
        fps=fps,
        model=model,
        finder=finder,
        device=device,
        mirrored=mirrored,
    )
    return cast(BodyTracks, _run(job, progress))


def track_head(
    source: InputPaths,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    stills: bool = False,
    people: str = "main",
    person: int | None = None,
    region: GivenRegion = None,
    raw: bool = False,
    zero: bool | tuple[float, float] = False,
    intrinsics: Intrinsics | list[Intrinsics] = None,
    depth_unit: float | None = None,
    topic: str | None = None,
    extrinsics: Extrinsics = None,
    offsets: Sequence[float] | None = None,
    model: str | os.PathLike[str] | None = None,
    finder: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> HeadTracks:
    """Track heads in a depth recording, or in a list of them from several sensors.

    The options are those of `kinesic head`. `zero` is True for the resting pose, or a span in
    seconds. Errors, damage and `progress` are as for `track_body`.
    """
    options = Options(
        start=start,
        end=end,
        people=people,
        person=person,
        region=region_from(region),
        stills=stills,
        raw=raw,
        threads=threads,
    )
    job = HeadJob(
        tuple(existing_paths(source)),
        options,
        fps=fps,
        model=model,
        finder=finder,
        device=device,
        zero=zero,
        intrinsics=intrinsics,
        depth_unit=depth_unit,
        topic=topic,
        extrinsics=extrinsics,
        offsets=offsets,
    )
    return cast(HeadTracks, _run(job, progress))


def load(path: str | os.PathLike[str], *, fps: float | None = None) -> Tracks:
    """Read saved tracks. `fps` is for the formats that have no times."""
    return read_tracks(existing_paths(Path(path))[0], Known(fps=fps))


def _run(job: Job, progress: Progress | None) -> Tracks:
    with job.open() as recordings:
        tracks = job.track(recordings, progress)
    if tracks.damage:
        message = f"{tracks.about.source}: {'; '.join(tracks.damage[:5])}"
        warnings.warn(message, DamagedRecordingWarning, stacklevel=3)
    return tracks
