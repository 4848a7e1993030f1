"""The job of adding parts to bodies that are tracked already, by kinesic or by another tool."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import BODY, Channel
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import EYES, SHOULDERS, neck_of
from kinesic.io.fingerprint import fingerprint_of
from kinesic.io.sources import open_footage
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.job import Recordings
from kinesic.models.model import Model, ModelPath
from kinesic.parts.part import Part
from kinesic.parts.registry import channels_of, parts_named
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import usual_step
from kinesic.results.tracks import MOST_PEOPLE, Tracks
from kinesic.results.views import view_of
from kinesic.tracking.options import Options, Progress

_MOST_FRAMES_PAST_THE_END = 2.5
_MIRRORED_SHARE, _ROWS_FOR_MIRRORING = 0.9, 2000


def tracks_with_parts(
    names: Iterable[str],
    recording: Path,
    saved: Tracks | None = None,
    *,
    options: Options = Options(),  # noqa: B008
    fps: float | None = None,
    model: ModelPath = None,
    progress: Progress | None = None,
) -> Tracks:
    """Track a recording's bodies with these parts, or add to `saved` those that it lacks."""
    parts = missing_parts(names, saved.channels if saved else ())
    common: Any = {"fps": fps, "model": model, "parts": parts}
    if saved is None:
        job = BodyJob((recording,), options, **common)
    elif parts:
        job = PartsJob((recording,), options, **common, saved=saved)
    else:
        return saved
    with job.open() as recordings:
        return job.track(recordings, progress)


def missing_parts(names: Iterable[str], channels: Iterable[Channel]) -> tuple[type[Part], ...]:
    """The named parts of which some channel is not among these."""
    held = {channel.name for channel in channels}
    return tuple(
        part
        for part in parts_named(names)
        if not held.issuperset(channel.name for channel in part.channels)
    )


@dataclass(frozen=True, kw_only=True)
class PartsJob(BodyJob):
    saved: Tracks
    """Channels of theirs that a part gives are replaced."""
    saved_file: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if BODY.name not in self.saved.series:
            raise KinesicError("hands and faces are added to bodies, which these tracks lack")
        if not self.parts:
            raise KinesicError("say what to add to the tracks, with --hands or --face")

    @property
    def channels(self) -> tuple[Channel, ...]:
        return tuple({c.name: c for c in (*self.saved.channels, *channels_of(self.parts))}.values())

    @contextmanager
    def open(self) -> Iterator[Recordings]:
        stills, fps = self.saved.files is not None, None
        if len(self.source) > 1 or self.source[0].is_dir():
            fps = None if np.isnan(self.saved.time[0]) else self.fps or self.saved.timeline.rate
        with open_footage(self.source, fps, stills) as recording:
            yield [recording]

    def is_mirrored(self) -> bool:
        """Tracks do not record it, but their sides show it."""
        return self.mirrored or _has_mirrored_sides(self.saved)

    def track(self, recordings: Recordings, progress: Progress | None = None) -> Tracks:
        (recording,), saved = recordings, self.saved
        metadata = _metadata_with(saved, recording)
        time = _frame_times(saved, recording)
        span = {} if np.isnan(time[0]) else {"start": time[0], "end": time[-1] + 1e-3}
        on_frames = replace(saved, timeline=replace(saved.timeline, time=time))
        options = replace(self.options, **span, stills=saved.files is not None)
        added = self._with_parts(recording, on_frames, self.open_parts(), options, progress)
        _restore_placed_joints(saved, added)
        return view_of(replace(added, timeline=saved.timeline, metadata=metadata))

    def input_files(self, recordings: Recordings) -> list[Path]:
        return super().input_files(recordings) + ([self.saved_file] if self.saved_file else [])

    def models(self) -> dict[str, Model]:
        return self.models_of_parts()

    def plain_settings(self) -> dict[str, Any]:
        saved = self.saved
        arrays = (saved.time, saved.row_frame, saved.row_person, saved.series[BODY.name].values)
        checksums = [zlib.crc32(np.ascontiguousarray(array).data) for array in arrays]
        return super().plain_settings() | {"bodies": checksums}


def _restore_placed_joints(saved: Tracks, added: Tracks) -> None:
    """A part may mend joints, but not those that somebody has placed by hand."""
    joints = saved.series[BODY.name]
    rows, points = np.nonzero(joints.confidence == 1)
    # Faces without a body may have added rows.
    before, after = (t.row_frame * (MOST_PEOPLE + 1) + t.row_person for t in (saved, added))
    added.series[BODY.name][np.searchsorted(after, before[rows]), points] = joints[rows, points]


def _metadata_with(saved: Tracks, recording: Recording[Picture]) -> Metadata:
    """What the recording says of itself, unless the tracks are of another one."""
    metadata, is_stills = saved.metadata, saved.files is not None
    if min(metadata.size) and metadata.size != recording.size and not is_stills:
        sizes = " and ".join("{} x {}".format(*size) for size in (metadata.size, recording.size))
        raise KinesicError(f"the tracks and {recording.path} have pictures of {sizes}")
    fingerprint = "" if is_stills else fingerprint_of(recording.input_files())
    if metadata.fingerprint not in ("", fingerprint):
        raise KinesicError(
            f"the tracks are of another recording than {recording.path}; "
            "if that is a copy which was encoded anew, convert them to CSV first"
        )
    found = Metadata.of(recording, metadata.model, recording.faults)
    return replace(
        found,
        damage=metadata.damage or found.damage,
        fingerprint=fingerprint,
        corrections=metadata.corrections,
    )


def _frame_times(saved: Tracks, recording: Recording[Picture]) -> np.ndarray:
    """Of the frame that is nearest to each of the tracks', whose times may have been rounded."""
    times = recording.times
    if np.isnan(saved.time[0]):
        names = [file.name for file in recording.input_files()]
        if names != [Path(file).name for file in saved.files or ()]:
            raise KinesicError(f"the tracks are of other pictures than those of {recording.path}")
        return saved.time
    if not saved.time[-1] <= times[-1] + _MOST_FRAMES_PAST_THE_END * usual_step(times):
        raise KinesicError(
            f"the tracks go on until {saved.time[-1]:.2f} s, "
            f"but {recording.path} ends at {np.nan_to_num(times[-1]):.2f} s"
        )
    return times[np.searchsorted((times[1:] + times[:-1]) / 2, saved.time)].round(6)


def _has_mirrored_sides(tracks: Tracks) -> bool:
    """Whether those whose eyes are seen have their left shoulder where a right one belongs."""
    xy = tracks.series[BODY.name].values[:: len(tracks.row_frame) // _ROWS_FOR_MIRRORING + 1]
    across, down = xy[:, SHOULDERS[0]] - xy[:, SHOULDERS[1]], neck_of(xy) - xy[:, EYES].mean(axis=1)
    turn = across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]
    return bool((turn < 0).sum() > _MIRRORED_SHARE * np.isfinite(turn).sum())
