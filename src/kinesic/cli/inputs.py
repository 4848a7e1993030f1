"""The input of the commands that take a recording or saved tracks."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kinesic.cli.terminal import progress_bar, say
from kinesic.cli.tracking import finish, summary, tell_of_corrections
from kinesic.core.channels import HEAD_POSITION, Channel
from kinesic.core.errors import KinesicError
from kinesic.io.depth.sources import is_depth
from kinesic.io.sources import existing_paths
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.job import Job
from kinesic.parts.registry import PARTS, channels_of
from kinesic.results.corrections.edit import points_by_name
from kinesic.results.corrections.find import Corrections, files_beside
from kinesic.results.find_recording import corrections_files, find_recording, recording_beside
from kinesic.results.formats.choose import holds_tracks, read_tracks
from kinesic.results.formats.hints import ReadHints, peek_at
from kinesic.results.metadata import describe_faults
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
        return self.named_recording or find_recording(self.source, self.as_tracked.metadata)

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
        recording = self.named_recording or recording_beside(self.source)
        hints = ReadHints(recording=recording, fps=self.fps, part_channels=channels_of(PARTS))
        return read_tracks(self.source, hints)

    @cached_property
    def corrections_files(self) -> list[Path]:
        if self.named_corrections:
            return [self.named_corrections]
        if not self.is_saved:
            return files_beside(self.source)
        return corrections_files(self.source, self.as_tracked.metadata, self.recording)

    @cached_property
    def tracks(self) -> Tracks:
        if self.named_corrections:
            corrections = Corrections.named(self.named_corrections, self.recording)
        else:
            corrections = Corrections.read(self.corrections_files, self.recording)
        outcome = corrections.apply(self.as_tracked)
        tell_of_corrections(outcome)
        if self.recording:
            return outcome.tracks.with_metadata(source=str(self.recording.absolute()))
        return outcome.tracks

    def sized_tracks(self) -> Tracks:
        """With the size of the picture and the recording's damage, if those can be known."""
        if min(self.tracks.metadata.size) or self.footage is None:
            return self.tracks
        opened = peek_at(self.footage)
        return self.tracks.with_metadata(size=opened.size, damage=describe_faults(opened.faults))

    def finish(self, written: Sequence[Path]) -> None:
        is_alone = self.is_saved and not (self.recording or self.corrections_files)
        if is_alone and self.as_tracked.files is None and points_by_name(self.as_tracked):
            say("No recording was found to look for corrections beside: pass --recording")
        finish(written, () if self.is_saved else self.tracks.damage, self.source)
