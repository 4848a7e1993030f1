"""The input of the commands that take a recording or saved tracks."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kinesic.cli.terminal import progress_bar, say
from kinesic.cli.tracking import finish, summary, with_corrections
from kinesic.core.channels import HEAD_POSITION, Channel
from kinesic.core.errors import KinesicError
from kinesic.io.depth.bags import BAG_SUFFIXES
from kinesic.io.depth.sources import is_depth
from kinesic.io.sources import VIDEO_SUFFIXES, existing_paths
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.job import Job
from kinesic.parts.registry import PARTS, channels_of
from kinesic.results.corrections import corrections_for
from kinesic.results.formats.choose import holds_tracks, read_tracks
from kinesic.results.formats.hints import ReadHints, peek_at
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Options


@dataclass
class Input:
    source: Path
    named_recording: Path | None = None
    named_corrections: Path | None = None
    fps: float | None = None
    person: int | None = None
    model: str | None = None
    intrinsics: Any = None

    def __post_init__(self) -> None:
        named = (self.source, self.named_recording, self.named_corrections)
        self.files = existing_paths([path for path in named if path])
        self.is_saved = holds_tracks(self.source)
        if self.is_saved and self.model:
            raise KinesicError(f"{self.source} is tracked already, so --model does not apply")
        if not self.is_saved and self.named_recording:
            raise KinesicError("--recording goes with saved tracks")

    @property
    def stem(self) -> str:
        return self.source.resolve().stem

    @cached_property
    def channels(self) -> Sequence[Channel]:
        """Known without tracking."""
        return (
            self.as_tracked.channels if self.is_saved else self.job_for(self.source, None).channels
        )

    def has(self, channel: Channel) -> bool:
        return any(held.name == channel.name for held in self.channels)

    @cached_property
    def footage(self) -> Path | None:
        """The recording, unless it is depth, which is what positions in millimetres come from."""
        return None if self.has(HEAD_POSITION) else self.recording

    @cached_property
    def recording(self) -> Path | None:
        if not self.is_saved:
            return self.source
        stated = Path(self.as_tracked.metadata.source)
        candidates = [self.named_recording, stated, self.source.parent / stated.name, self._beside]
        return next((p for p in candidates if p and p.exists() and not holds_tracks(p)), None)

    @cached_property
    def _beside(self) -> Path | None:
        stem, source = self.stem, self.source.resolve()
        found = [
            path
            for path in source.parent.iterdir()
            if path.stem == stem and not holds_tracks(path)
            if path.suffix.lower() in VIDEO_SUFFIXES | BAG_SUFFIXES
            or (path.is_dir() and not path.suffix)
        ]
        return found[0] if len(found) == 1 else None

    def job_for(self, recording: Path, fps: float | None) -> Job:
        source, options = (recording,), Options(person=self.person)
        if is_depth(recording):
            return HeadJob(source, options, fps=fps, model=self.model, intrinsics=self.intrinsics)
        return BodyJob(source, options, fps=fps, model=self.model)

    @cached_property
    def as_tracked(self) -> Tracks:
        """Without corrections."""
        if self.is_saved:
            tracks = self._read()
            return tracks if self.person is None else tracks.person(self.person)
        job, began = self.job_for(self.source, self.fps), time.perf_counter()
        with job.open() as recordings, progress_bar("Tracking") as progress:
            tracks = job.track(recordings, progress)
        say(summary(tracks, time.perf_counter() - began))
        return tracks

    def _read(self) -> Tracks:
        recording = self.named_recording or self._beside
        hints = ReadHints(recording=recording, fps=self.fps, part_channels=channels_of(PARTS))
        return read_tracks(self.source, hints)

    @cached_property
    def corrections(self) -> Path | None:
        return self.named_corrections or corrections_for(self.source, self.recording or self.source)

    @cached_property
    def tracks(self) -> Tracks:
        return with_corrections(self.as_tracked, self.corrections)

    def sized_tracks(self) -> Tracks:
        """With the size of the picture, if it can be known."""
        if min(self.tracks.metadata.size) or self.footage is None:
            return self.tracks
        return self.tracks.with_metadata(size=peek_at(self.footage).size)

    def finish(self, written: Sequence[Path]) -> None:
        finish(written, () if self.is_saved else self.tracks.damage, self.source)
