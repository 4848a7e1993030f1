"""Asking a teacher: one of our models, or another tracker's output file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.body.estimate import BodyEstimator
from kinesic.body.track import track
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import OTHER_SIDE
from kinesic.labelling.select import Labels, main_joints, trusted, unflipped
from kinesic.results.base import Timeline
from kinesic.results.body import BodyTracks
from kinesic.results.formats.choose import read_tracks
from kinesic.results.formats.known import Known
from kinesic.tracking.options import Options, Progress


@dataclass(frozen=True)
class Lesson:
    teacher: str
    tracks: BodyTracks
    labels: Labels


def ask_model(
    recording: Recording[Picture], model: BodyEstimator, progress: Progress | None = None
) -> Lesson:
    options = Options(person=0, raw=True, stills=bool(np.isnan(recording.times[0])))
    tracks = track(recording, model, options, progress)
    flipped = None
    # Such a model has compared both images already, and its confidence falls where they differ.
    if not model.is_symmetric():
        mirror = BodyEstimator(model.finder.model, model.pose, mirrored=True)
        flipped = main_joints(track(recording, mirror, options, progress))[0][:, OTHER_SIDE]
    return Lesson(f"kinesic's {model.pose.card.name}", tracks, trusted(tracks, flipped))


def ask_file(recording: Recording[Picture], file: Path, flipped_file: Path | None) -> Lesson:
    """`flipped_file` is the same tracker's output for the mirrored video."""
    tracks, flipped = bodies_in(file, recording), None
    if flipped_file is not None:
        flipped = unflipped(main_joints(bodies_in(flipped_file, recording))[0], recording.size[0])
    return Lesson(f"the tracker that wrote {file.name}", tracks, trusted(tracks, flipped))


def bodies_in(file: Path, recording: Recording[Picture]) -> BodyTracks:
    """A file's tracks, with a row for every frame of the recording."""
    tracks = read_tracks(file, Known(recording.path, look_at=lambda _: recording))
    if not isinstance(tracks, BodyTracks):
        raise KinesicError(f"{file} holds heads, not bodies")
    times, places = recording.times, tracks.frame
    if file.suffix.lower() == ".pose":
        places = np.searchsorted((times[1:] + times[:-1]) / 2, tracks.time)
    if places[-1] >= len(times) or tracks.time[-1] > times[-1] + 1:
        raise KinesicError(f"{file} runs on past the end of {recording.path}")
    shot = np.zeros(len(times), int)
    shot[places] = tracks.shot
    names = ("",) * len(times) if np.isnan(times[0]) else None
    timeline = Timeline(np.arange(len(times)), times, np.maximum.accumulate(shot), names)
    rows = places[tracks.row_frame]
    return BodyTracks(timeline, rows, tracks.row_person, tracks.row_fields, tracks.about)
