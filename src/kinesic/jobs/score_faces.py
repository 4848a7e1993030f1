"""Scoring the face part on a labelled set, from whole pictures."""

from collections.abc import Sequence

from kinesic.datasets.faces import FaceLabel
from kinesic.datasets.landmarks import pictures_of
from kinesic.evaluate.body_predictions import track_pictures
from kinesic.evaluate.face_score import FaceScore, faces_in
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
    tracks = track_pictures(files, lambda pictures: job.track([pictures], progress))
    return FaceScore.of(labels, faces_in(tracks))
