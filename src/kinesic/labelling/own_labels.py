"""The joints that a user has placed: corrections from the viewer, or a table of labels."""

from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import JOINTS, box_of
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import read_predictions
from kinesic.labelling.select import Labels, main_joints
from kinesic.labelling.teacher import TeacherOutput, read_body_tracks
from kinesic.results.corrections.edit import BRIDGED, FOLLOWED
from kinesic.results.corrections.find import Corrections, files_beside
from kinesic.results.views import BodyTracks


def read_user_joints(
    file: Path, recording: Recording[Picture], taught: TeacherOutput
) -> np.ndarray:
    """Read the user's labels of the main person, from corrections, a table or a labelled set.

    Returns:
        (frames, joints, 2): NaN where the user gave no label, and infinity where they removed one.
    """
    xy = np.full((len(taught.tracks.frame), len(JOINTS), 2), np.nan)
    if file.name.lower().endswith("corrections.json"):
        xy = _corrected_joints(file, recording.path, taught.tracks)
    elif taught.tracks.files is None:
        xy = main_joints(read_body_tracks(file, recording))[0][taught.tracks.frame]
    elif file.suffix.lower() in (".json", ".mat"):
        index_of = {path.resolve(): index for index, path in enumerate(recording.input_files())}
        for picture in load_body_set(file):
            if (index := index_of.get(Path(str(picture.source)).resolve())) is not None:
                xy[index] = picture.xy[0]
    else:
        for index, people in enumerate(read_predictions(file, recording.input_files())):
            xy[index] = people[0, :, :2] if len(people) else np.nan
    if np.isnan(xy).all():
        raise KinesicError(f"{file} labels the main person in no frame of {recording.path}")
    return xy


def _corrected_joints(file: Path, recording: Path, tracks: BodyTracks) -> np.ndarray:
    beside = files_beside(recording)
    if file.absolute() in beside:
        outcome = Corrections.read(beside, recording).apply(tracks)
    else:
        outcome = Corrections.named(file, recording).apply(tracks)
    edited = outcome.tracks.xy[:, 0]
    touched = np.zeros(edited.shape, bool)
    for edit, rows, points in outcome.applied:
        frames = outcome.tracks.row_frame[rows[outcome.tracks.row_person[rows] == 0]]
        # What the viewer bridged or followed is no label of the user's.
        touched[np.ix_(frames, np.isin(JOINTS, points))] = edit.method not in (BRIDGED, FOLLOWED)
    return np.where(touched, np.where(np.isnan(edited), np.inf, edited), np.nan)


def merge_user_labels(taught: TeacherOutput, user_xy: np.ndarray) -> Labels:
    """The frames that the user labelled, with the teacher's labels for their other joints."""
    xy = np.full(user_xy.shape, np.nan)
    xy[taught.labels.frame_index] = taught.labels.xy
    xy = np.where(np.isnan(user_xy), xy, np.where(np.isinf(user_xy), np.nan, user_xy))
    frame_index = np.flatnonzero(~np.isnan(user_xy).all(axis=(1, 2)))
    width = np.array([box_of(pose)[2] for pose in xy[frame_index]])
    return Labels(frame_index, xy[frame_index], width)[np.flatnonzero(width > 0)]
