"""Hands and faces for the viewer: those that were asked for, and a hand at a corrected wrist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.jobs.parts_job import PartsJob
from kinesic.models.model import ModelPath
from kinesic.parts.part import Part
from kinesic.parts.registry import PARTS
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress


@dataclass(frozen=True)
class PartTracker:
    recording: Path
    fps: float | None
    model: ModelPath
    part_models: Mapping[str, ModelPath]

    def with_parts(
        self, tracks: Tracks, parts: Sequence[type[Part]], progress: Progress | None = None
    ) -> Tracks:
        if not parts:
            return tracks
        job = PartsJob(
            (self.recording,),
            fps=self.fps,
            model=self.model,
            parts=tuple(parts),
            part_models=self.part_models,
            saved=tracks,
        )
        with job.open() as recordings:
            return job.track(recordings, progress)

    def with_channels(self, tracks: Tracks, channels: Sequence[Points]) -> Tracks:
        """With those of the channels that one of our parts gives."""
        names = {channel.name for channel in channels}
        parts = [part for part in PARTS if any(own.name in names for own in part.channels)]
        try:
            return self.with_parts(tracks, parts)
        except KinesicError:
            # Tracks of another size, say. The wrist is still corrected, and its hand is emptied.
            return tracks
