"""The input of the commands that take a recording or saved tracks."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kinesic.annotations.clock import media_offset_of
from kinesic.cli.terminal import progress_bar, say
from kinesic.cli.tracking import finish, summary, tell_of_corrections
from kinesic.core.channels import HEAD_POSITION, Channel
from kinesic.core.errors import KinesicError
from kinesic.core.face import EXPRESSION
from kinesic.io.depth.sources import is_depth
from kinesic.io.sources import existing_paths, footage_fingerprint
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.job import Job
from kinesic.jobs.parts_job import missing_parts, tracks_with_parts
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
    parts: Sequence[str] = ()
    """To track in a recording, or to add to saved tracks that lack them."""
    tracks_heads: bool = False
    """Whether to track only the heads in footage."""
    region: str | None = None
    namesake: Path | None = None
    """The recording that a study has for saved tracks."""
    title: str = ""
    """Its name in a study, which goes before what is said of it."""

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
        if not self.is_saved:
            return self.job_for(self.source, self.fps).channels
        held = self.as_tracked.channels
        return [*held, *channels_of(missing_parts(self.parts, held))]

    def has(self, channel: Channel) -> bool:
        return any(held.name == channel.name for held in self.channels)

    @property
    def is_depth(self) -> bool:
        """Depth gives positions in millimetres, and shows no expression."""
        return self.has(HEAD_POSITION) and not self.has(EXPRESSION)

    @cached_property
    def footage(self) -> Path | None:
        """The recording, unless it is depth."""
        return None if self.is_depth else self.recording

    @cached_property
    def recording(self) -> Path | None:
        if not self.is_saved:
            return self.source
        metadata = self.as_tracked.metadata
        found = self.named_recording or find_recording(self.source, metadata)
        if found or self.namesake is None:
            return found
        is_other = metadata.fingerprint not in ("", footage_fingerprint(self.namesake))
        return None if is_other else self.namesake

    @cached_property
    def media_offset(self) -> float:
        """How much later a player's clock is than the tracks'."""
        stated, video = self.tracks.metadata.media_offset, self.footage
        if self.is_saved and not stated and video and video.is_file():
            return media_offset_of(video)
        return stated

    @property
    def damage(self) -> Sequence[str]:
        """What was found on the way. Saved tracks have told theirs."""
        return () if self.is_saved else self.tracks.damage

    def tell(self, message: str) -> None:
        say(f"{self.title}: {message}" if self.title else message)

    def job_for(self, recording: Path, fps: float | None) -> Job:
        source, options = (
            (recording,),
            Options.from_arguments({"person": self.person, "region": self.region}),
        )
        are_heads = self.tracks_heads or (self.is_saved and self.has(HEAD_POSITION))
        if are_heads or is_depth(recording):
            return HeadJob(source, options, fps=fps, model=self.model, intrinsics=self.intrinsics)
        return BodyJob(
            source, options, fps=fps, model=self.model, parts=missing_parts(self.parts, ())
        )

    @cached_property
    def as_tracked(self) -> Tracks:
        """Without corrections."""
        if self.is_saved:
            return self._read()
        job, began = self.job_for(self.source, self.fps), time.perf_counter()
        with job.open() as recordings, progress_bar("Tracking") as progress:
            tracks = job.track(recordings, progress)
        self.tell(summary(tracks, time.perf_counter() - began))
        return tracks

    def _read(self) -> Tracks:
        recording = self.named_recording or recording_beside(self.source) or self.namesake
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
        tracks = self._as_asked(outcome.tracks) if self.is_saved else outcome.tracks
        if self.recording:
            return tracks.with_metadata(source=str(self.recording.absolute()))
        return tracks

    def _as_asked(self, saved: Tracks) -> Tracks:
        """Corrections may renumber people, so the person is chosen after them."""
        saved = saved if self.person is None else saved.person(self.person)
        if not missing_parts(self.parts, saved.channels):
            return saved
        if self.recording is None:
            raise KinesicError(f"adding hands or a face to {self.source} needs its --recording")
        with progress_bar("Tracking") as progress:
            return tracks_with_parts(
                self.parts, self.recording, saved, fps=self.fps, progress=progress
            )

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
        finish(written, self.damage, self.source)
