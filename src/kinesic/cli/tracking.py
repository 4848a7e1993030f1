"""What the tracking commands do around the tracking: check outputs, write them, and sum up."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import typer

from kinesic.cli.terminal import DAMAGED, progress_bar, say
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Recording
from kinesic.io.atomic import check_output
from kinesic.io.video_writer import VIDEO_SUFFIXES
from kinesic.tracking.options import Progress
from kinesic.tracks.base import TRACK_SUFFIXES, Tracks
from kinesic.tracks.overlay import write_overlay

TracksT = TypeVar("TracksT", bound=Tracks)
_MOST_FAULTS_SHOWN = 10


def track_and_write(
    recording: Recording[Any],
    outputs: list[Path] | None,
    overwrite: bool,
    track: Callable[[Progress | None], TracksT],
    draw: Callable[[TracksT, Any, range], np.ndarray],
    other_inputs: list[Path] | None = None,
) -> TracksT:
    outputs = list(dict.fromkeys(outputs or [Path(f"{recording.path.resolve().stem}.csv")]))
    inputs = recording.input_files() + (other_inputs or [])
    for path in outputs:
        if path.suffix.lower() not in TRACK_SUFFIXES + VIDEO_SUFFIXES:
            kinds = ", ".join(TRACK_SUFFIXES + VIDEO_SUFFIXES)
            raise KinesicError(f"cannot write {path}: its name must end in one of {kinds}")
        if path.suffix.lower() in VIDEO_SUFFIXES and np.isnan(recording.times[0]):
            raise KinesicError("an overlay needs frames that have times: pass --fps")
        check_output(path, overwrite, inputs)
    began = time.perf_counter()
    with progress_bar("Tracking") as progress:
        tracks = track(progress)
    say(_summary(tracks, time.perf_counter() - began))
    for path in sorted(outputs, key=lambda path: path.suffix.lower() in VIDEO_SUFFIXES):
        if path.suffix.lower() in TRACK_SUFFIXES:
            tracks.save(path, overwrite=overwrite)
        else:
            with progress_bar("Drawing") as progress:
                write_overlay(path, recording, tracks, partial(draw, tracks), overwrite, progress)
        say(f"Wrote {path}")
    _report_damage(tracks, recording.path)
    return tracks


def _summary(tracks: Tracks, seconds: float) -> str:
    seen = tracks.row_is_seen
    stills = tracks.files is not None
    people = seen.sum() if stills else np.count_nonzero(np.bincount(tracks.row_person[seen]))
    tracked, frames = np.count_nonzero(np.bincount(tracks.row_frame[seen])), len(tracks.frame)
    speed = f"{frames / seconds:,.0f} frames a second"
    if (duration := tracks.time[-1] - tracks.time[0]) > 0:
        speed += f", {duration / seconds:,.1f} times real time"
    return (
        f"{people:,} {'person' if people == 1 else 'people'}, "
        f"tracked in {tracked:,} of {frames:,} frames, in {seconds:.1f} s ({speed})"
    )


def _report_damage(tracks: Tracks, source: Path) -> None:
    for line in tracks.damage[:_MOST_FAULTS_SHOWN]:
        say(f"kinesic: {source} is damaged: {line}")
    if len(tracks.damage) > _MOST_FAULTS_SHOWN:
        say(f"kinesic: and in {len(tracks.damage) - _MOST_FAULTS_SHOWN} more places")
    if tracks.damage:
        raise typer.Exit(DAMAGED)
