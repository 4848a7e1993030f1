"""The files that a run is asked for. What few runs need is imported late, to start quickly."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_folder, check_folder, check_output
from kinesic.jobs.job import Job, Recordings
from kinesic.results.formats.choose import SUFFIXES, checked_format, write_tracks
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress

OVERLAY, MASKS = "overlay", "masks"
_MASK_FILES = r"\d{6,}\.png"


class Output(NamedTuple):
    path: Path
    format: str | None = None
    """A format of tracks, OVERLAY or MASKS. None for the one that the suffix names."""

    @classmethod
    def named(cls, path: Path, format: str | None) -> "Output":
        if path.suffix.lower() in SUFFIXES:
            return cls(path, format)
        from kinesic.io.video_writer import WRITTEN_SUFFIXES

        return cls(path, OVERLAY if path.suffix.lower() in WRITTEN_SUFFIXES else format)

    @property
    def reads_recording(self) -> bool:
        return self.format in (OVERLAY, MASKS)

    def check(
        self, job: Job, recordings: Recordings, overwrite: bool, inputs: Sequence[Path]
    ) -> None:
        if self.format == MASKS:
            check_folder(self.path, overwrite, _MASK_FILES)
        elif self.format == OVERLAY:
            if np.isnan(recordings[0].times[0]):
                raise KinesicError("an overlay needs frames that have times: pass --fps")
            check_output(self.path, overwrite, inputs)
        else:
            checked_format(self.path, self.format, job.channels, overwrite, inputs)

    def write(
        self,
        job: Job,
        recordings: Recordings,
        tracks: Tracks,
        overwrite: bool,
        progress: Progress | None,
    ) -> None:
        recording = recordings[0]
        if self.format == MASKS:
            from kinesic.body.masks import write_masks

            with atomic_folder(self.path, overwrite, _MASK_FILES, job.source) as folder:
                write_masks(folder, recording, tracks, job.estimator(), job.options, progress)
        elif self.format == OVERLAY:
            from kinesic.results.overlay import write_overlay

            write_overlay(self.path, recording, tracks, overwrite, progress)
        else:
            write_tracks(tracks, self.path, self.format, overwrite)
