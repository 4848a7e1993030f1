"""Getting labels from a teacher: one of our models, or another tracker's output file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.body.estimators import AnyBodyEstimator, body_estimator, open_body_estimator
from kinesic.body.track import track
from kinesic.core.channels import BODY
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import OTHER_SIDE
from kinesic.labelling.select import Labels, main_joints, trusted_labels, unflipped
from kinesic.models.model import Model, ModelPath
from kinesic.parts.choice import open_parts
from kinesic.parts.hands.part import Hands
from kinesic.parts.track import add_parts
from kinesic.results.formats.choose import read_tracks
from kinesic.results.formats.hints import ReadHints
from kinesic.results.timeline import Timeline
from kinesic.results.views import BodyTracks
from kinesic.tracking.options import Options, Progress


@dataclass(frozen=True)
class TeacherOutput:
    """A teacher's tracks of one recording, and the part of them that can be trusted."""

    teacher: str
    """Its name, for the credit in the labelled set."""
    tracks: BodyTracks
    labels: Labels


def label_with_model(
    recording: Recording[Picture], model: AnyBodyEstimator, progress: Progress | None = None
) -> TeacherOutput:
    """Track the main person with `model`, checking it against the mirrored recording."""
    options = _options_for(recording)
    tracks = track(recording, model, options, progress)
    flipped = None
    # A symmetric model already runs on both images, and lowers its confidence where they differ.
    if not model.is_symmetric():
        mirror = body_estimator(model.finder.model, model.pose, mirrored=True)
        flipped = main_joints(track(recording, mirror, options, progress))[0][:, OTHER_SIDE]
    name = f"kinesic's {model.pose.card.name}"
    return TeacherOutput(name, tracks, trusted_labels(tracks, flipped))


def track_hands(
    recording: Recording[Picture], model: ModelPath, progress: Progress | None = None
) -> BodyTracks:
    """The main person's unsmoothed body and hands. `model` is the hands'."""
    options = _options_for(recording)
    hands = open_parts([Hands], Model.open, {Hands.name: model}, model=None, mirrored=False)
    bodies = track(recording, open_body_estimator(), options, progress)
    return add_parts(recording, bodies, hands, options, progress)


def _options_for(recording: Recording[Picture]) -> Options:
    return Options(person=0, raw=True, stills=bool(np.isnan(recording.times[0])))


def label_with_file(
    recording: Recording[Picture], file: Path, flipped_file: Path | None
) -> TeacherOutput:
    """Read another tracker's `file`. `flipped_file` is its output for the mirrored video."""
    tracks, flipped = read_body_tracks(file, recording), None
    if flipped_file is not None:
        mirrored_xy, _ = main_joints(read_body_tracks(flipped_file, recording))
        flipped = unflipped(mirrored_xy, recording.size[0])
    name = f"the tracker that wrote {file.name}"
    return TeacherOutput(name, tracks, trusted_labels(tracks, flipped))


def read_body_tracks(file: Path, recording: Recording[Picture]) -> BodyTracks:
    """Read a file of body tracks onto a timeline with every frame of the recording."""
    tracks = read_tracks(
        file, ReadHints(recording=recording.path, open_recording=lambda _: recording)
    )
    if BODY.name not in tracks.series:
        raise KinesicError(f"{file} holds heads, not bodies")
    times, frame_index = recording.times, tracks.frame
    if file.suffix.lower() == ".pose":
        frame_index = np.searchsorted((times[1:] + times[:-1]) / 2, tracks.time)
    if frame_index[-1] >= len(times) or tracks.time[-1] > times[-1] + 1:
        raise KinesicError(f"{file} runs on past the end of {recording.path}")
    shot = np.zeros(len(times), int)
    shot[frame_index] = tracks.shot
    names = ("",) * len(times) if np.isnan(times[0]) else None
    timeline = Timeline(np.arange(len(times)), times, np.maximum.accumulate(shot), names)
    rows = frame_index[tracks.row_frame]
    return BodyTracks(timeline, rows, tracks.row_person, tracks.series, tracks.metadata)
