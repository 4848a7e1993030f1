"""The joints that a user has placed: corrections from the viewer, or a table of labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import JOINTS, box_of
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import read_predictions
from kinesic.labelling.select import Labels, main_joints
from kinesic.labelling.teacher import Lesson, bodies_in
from kinesic.results.corrections import corrected, read_corrections


def own_joints(file: Path, recording: Recording[Picture], lesson: Lesson) -> np.ndarray:
    """(frames, joints, 2): NaN where the user has said nothing, infinite for an emptied joint."""
    xy = np.full((len(lesson.tracks.frame), len(JOINTS), 2), np.nan)
    if file.name.lower().endswith("corrections.json"):
        fields = lesson.tracks.row_fields
        unsaid = replace(
            lesson.tracks, row_fields=fields | {"xy": np.full_like(fields["xy"], np.inf)}
        )
        said = corrected(unsaid, read_corrections(file)).xy[:, 0]
        xy = np.where(np.isinf(said), np.nan, np.where(np.isnan(said), np.inf, said))
    elif lesson.tracks.files is None:
        xy = main_joints(bodies_in(file, recording))[0][lesson.tracks.frame]
    elif file.suffix.lower() in (".json", ".mat"):
        place = {path.resolve(): at for at, path in enumerate(recording.input_files())}
        for picture in load_body_set(file):
            if (at := place.get(Path(str(picture.source)).resolve())) is not None:
                xy[at] = picture.xy[0]
    else:
        for at, people in enumerate(read_predictions(file, recording.input_files())):
            xy[at] = people[0, :, :2] if len(people) else np.nan
    if np.isnan(xy).all():
        raise KinesicError(f"{file} labels the main person in no frame of {recording.path}")
    return xy


def with_own(lesson: Lesson, own: np.ndarray) -> Labels:
    """The frames that the user has touched. The teacher fills in what they left alone."""
    xy = np.full(own.shape, np.nan)
    xy[lesson.labels.places] = lesson.labels.xy
    xy = np.where(np.isnan(own), xy, np.where(np.isinf(own), np.nan, own))
    places = np.flatnonzero(~np.isnan(own).all(axis=(1, 2)))
    width = np.array([box_of(pose)[2] for pose in xy[places]])
    return Labels(places, xy[places], width)[np.flatnonzero(width > 0)]
