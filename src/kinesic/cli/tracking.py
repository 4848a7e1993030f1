"""What the tracking commands show around a run: progress, a summary, and damage."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import typer

from kinesic.cli.terminal import DAMAGED, progress_bar, say
from kinesic.core.channels import Channel
from kinesic.jobs.job import Job
from kinesic.jobs.outputs import MASKS, Output
from kinesic.jobs.run import Watcher, run
from kinesic.jobs.staging import staged
from kinesic.jobs.storage import is_remote, location
from kinesic.results.corrections import corrected, corrections_for, points_by_name, read_corrections
from kinesic.results.formats.choose import format_named
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress

_MOST_FAULTS_SHOWN = 10


class _Terminal(Watcher):
    def __init__(self, origin: str | None, corrections: Path | None) -> None:
        super().__init__(origin)
        self.corrections, self.began, self.is_resumed = corrections, time.perf_counter(), False

    def progress(self, name: str) -> AbstractContextManager[Progress | None]:
        return progress_bar(name)

    def resumed(self) -> None:
        self.is_resumed = True
        say("Going on from where an earlier run stopped")

    def tracked(self, tracks: Tracks) -> Tracks:
        say(summary(tracks, None if self.is_resumed else time.perf_counter() - self.began))
        return with_corrections(super().tracked(tracks), self.corrections)


def track_and_write(
    job: Job,
    names: Sequence[str] | None,
    format: str | None,
    overwrite: bool,
    ray: str | None,
    masks: Path | None = None,
) -> Tracks:
    source = job.source[0]
    stem = source.stem if is_remote(source) else source.resolve().stem or "tracks"
    paths = list(map(location, names or ())) or [default_output(stem, format, job.channels)]
    outputs = [Output.named(path, format) for path in paths]
    outputs += [Output(masks, MASKS)] if masks else []
    as_tracked = job.options.raw or job.options.stills or is_remote(source)
    with staged(job, outputs, overwrite) as local, local.job.open() as recordings:
        watcher = _Terminal(local.origin, None if as_tracked else corrections_for(source))
        tracks = run(local.job, recordings, local.outputs, overwrite, watcher, ray)
    finish([output.path for output in outputs], tracks.damage, source)
    return tracks


def default_output(stem: str, format: str | None, channels: Sequence[Channel]) -> Path:
    return Path(stem + (format_named(format or "csv", channels).suffix or f"-{format}"))


def with_corrections(tracks: Tracks, file: Path | None) -> Tracks:
    if file is None or not points_by_name(tracks) or not (edits := read_corrections(file)):
        return tracks
    tracks = corrected(tracks, edits)
    say(f"Applied the corrections in {file}")
    return tracks


def summary(tracks: Tracks, seconds: float | None) -> str:
    seen = tracks.row_is_seen
    stills = tracks.files is not None
    people = seen.sum() if stills else np.count_nonzero(np.bincount(tracks.row_person[seen]))
    tracked, frames = np.count_nonzero(np.bincount(tracks.row_frame[seen])), len(tracks.frame)
    who = "1 person" if people == 1 else f"{people:,} people"
    line = f"{who}, tracked in {tracked:,} of {frames:,} frames"
    if seconds is None:
        return line
    speed = f"{frames / seconds:,.0f} frames a second"
    if (duration := tracks.time[-1] - tracks.time[0]) > 0:
        speed += f", {duration / seconds:,.1f} times real time"
    return f"{line}, in {seconds:.1f} s ({speed})"


def finish(written: Sequence[Path], damage: Sequence[str], source: Path) -> None:
    for path in dict.fromkeys(written):
        say(f"Wrote {path}")
    for line in damage[:_MOST_FAULTS_SHOWN]:
        say(f"kinesic: {source} is damaged: {line}")
    if len(damage) > _MOST_FAULTS_SHOWN:
        say(f"kinesic: and in {len(damage) - _MOST_FAULTS_SHOWN} more places")
    if damage:
        raise typer.Exit(DAMAGED)
