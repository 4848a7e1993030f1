"""Scoring the face part on a labelled set, from whole pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.datasets.faces import FaceLabel
from kinesic.evaluate.face_score import FaceScore, faces_in, pictures_of
from kinesic.io.frame_files import PictureFiles
from kinesic.jobs.body_job import BodyJob
from kinesic.models.model import ModelPath
from kinesic.parts.face.part import FacePart
from kinesic.tracking.options import Options, Progress


def evaluate_faces(
    labels: Sequence[FaceLabel],
    *,
    model: ModelPath = None,
    finder: ModelPath = None,
    face_model: ModelPath = None,
    progress: Progress | None = None,
) -> FaceScore:
    """As `kinesic body --stills --face` finds them."""
    own = {FacePart.name: face_model} if face_model else {}
    options, files = Options(stills=True), pictures_of(labels)
    job = BodyJob((), options, model=model, finder=finder, parts=(FacePart,), part_models=own)
    tracks = job.track([PictureFiles(Path(), files, np.full(len(files), np.nan))], progress)
    if tracks.damage:
        raise KinesicError(tracks.damage[0])
    return FaceScore.of(labels, faces_in(tracks))
