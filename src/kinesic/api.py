"""The functions that the docs show."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from kinesic.body.estimate import BodyEstimator
from kinesic.body.track import track as track_bodies
from kinesic.core.camera import Camera
from kinesic.core.errors import DamagedRecordingWarning
from kinesic.head.job import open_estimator, open_sensors
from kinesic.head.track import HeadOptions
from kinesic.head.track import track as track_heads
from kinesic.io.depth.extrinsics import Extrinsics, extrinsics_from
from kinesic.io.depth.intrinsics import Intrinsics
from kinesic.io.sources import Source, existing_paths, open_footage
from kinesic.tracking.options import Options, Progress
from kinesic.tracks.base import Tracks, load_tracks
from kinesic.tracks.body import BodyTracks
from kinesic.tracks.head import HeadTracks

__all__ = ["BodyTracks", "Camera", "HeadTracks", "load", "track_body", "track_head"]


def track_body(
    source: Source,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    stills: bool = False,
    people: str = "main",
    person: int | None = None,
    raw: bool = False,
    mirrored: bool = False,
    model: str | os.PathLike[str] | None = None,
    finder: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> BodyTracks:
    """Track the upper body in a video, a folder of frames, or unrelated pictures.

    The options are those of `kinesic body`. `progress` is called with the frames done and the
    frames in all. Bad input raises `KinesicError`; a damaged recording gives what could be read,
    with a `DamagedRecordingWarning`.
    """
    options = Options(start, end, people, person, stills, raw, threads)
    with open_footage(source, fps, stills) as recording:
        estimator = BodyEstimator.open(finder, model, mirrored)
        tracks = track_bodies(recording, estimator, options, progress)
    _warn_of_damage(tracks)
    return tracks


def track_head(
    source: Source,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    stills: bool = False,
    people: str = "main",
    person: int | None = None,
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
    progress: Progress | None = None,
) -> HeadTracks:
    """Track heads in a depth recording, or in a list of them from several sensors.

    The options are those of `kinesic head`. `zero` is True for the resting pose, or a span in
    seconds. Errors, damage and `progress` are as for `track_body`.
    """
    options = Options(start, end, people, person, stills, raw, threads)
    with open_sensors(source, intrinsics, depth_unit, fps, stills, topic) as sensors:
        estimator, accurate = open_estimator(model, finder)
        head = HeadOptions(accurate, zero, extrinsics_from(extrinsics, len(sensors)), offsets)
        tracks = track_heads(sensors, estimator, options, head, progress)
    _warn_of_damage(tracks)
    return tracks


def load(path: str | os.PathLike[str]) -> Tracks:
    """Read tracks that were saved as a .npz file."""
    return load_tracks(existing_paths(Path(path))[0], [BodyTracks, HeadTracks])


def _warn_of_damage(tracks: Tracks) -> None:
    if tracks.damage:
        message = f"{tracks.about.source}: {'; '.join(tracks.damage[:5])}"
        warnings.warn(message, DamagedRecordingWarning, stacklevel=3)
