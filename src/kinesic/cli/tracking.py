"""What the tracking commands show around a run: progress, a summary, and damage."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import typer

from kinesic.cli.terminal import DAMAGED, progress_bar, say
from kinesic.core.channels import BODY, Channel
from kinesic.core.series import points_among
from kinesic.jobs.job import Job
from kinesic.jobs.outputs import MASKS, Output
from kinesic.jobs.run import Watcher, run
from kinesic.jobs.staging import staged
from kinesic.jobs.storage import is_remote, location
from kinesic.results.corrections.find import Outcome
from kinesic.results.formats.choose import format_named
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress

_MOST_FAULTS_SHOWN = 10


class _Terminal(Watcher):
    def __init__(self, origin: str | None) -> None:
        super().__init__(origin)
        self.began, self.is_resumed = time.perf_counter(), False

    def progress(self, name: str) -> AbstractContextManager[Progress | None]:
        return progress_bar(name)

    def resumed(self) -> None:
        self.is_resumed = True
        say("Going on from where an earlier run stopped")

    def tracked(self, tracks: Tracks) -> Tracks:
        say(summary(tracks, None if self.is_resumed else time.perf_counter() - self.began))
        return super().tracked(tracks)

    def corrected(self, outcome: Outcome[Tracks]) -> None:
        tell_of_corrections(outcome)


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
    with staged(job, outputs, overwrite) as local, local.job.open() as recordings:
        watcher = _Terminal(local.origin)
        tracks = run(local.job, recordings, local.outputs, overwrite, watcher, ray)
    finish([output.path for output in outputs], tracks.damage, source)
    return tracks


def default_output(stem: str, format: str | None, channels: Sequence[Channel]) -> Path:
    return Path(stem + (format_named(format or "csv", channels).suffix or f"-{format}"))


def tell_of_corrections(outcome: Outcome[Tracks]) -> None:
    for file in outcome.files:
        say(f"Applied the corrections in {file}")
    for note in outcome.notes:
        say(f"kinesic: {note}")


def summary(tracks: Tracks, seconds: float | None) -> str:
    seen = tracks.row_is_seen
    stills = tracks.files is not None
    people = seen.sum() if stills else np.count_nonzero(np.bincount(tracks.row_person[seen]))
    tracked, frames = np.count_nonzero(np.bincount(tracks.row_frame[seen])), len(tracks.frame)
    who = "1 person" if people == 1 else f"{people:,} people"
    line = f"{who}, tracked in {tracked:,} of {frames:,} frames"
    shares = [
        f"{channel.name.replace('_', ' ')} {series.is_seen.sum() / seen.sum():.0%}"
        for channel, series in points_among(tracks.series.values())
        if channel != BODY and seen.any()
    ]
    line += f" ({', '.join(shares)})" if shares else ""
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
