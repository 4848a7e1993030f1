"""The whole way from a colour recording to body tracks."""

from collections.abc import Iterator

import numpy as np

from kinesic.body.context import in_context
from kinesic.body.cues import cues_of
from kinesic.body.estimators import AnyBodyEstimator
from kinesic.body.smooth import smooth_joints
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.results.base import About, Piece
from kinesic.results.body import BodyTracks
from kinesic.tracking.chunks import Sightings, run_chunks
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.people import number_people
from kinesic.tracking.stretches import stretches_of


def track(
    recording: Recording[Picture],
    estimator: AnyBodyEstimator,
    options: Options,
    progress: Progress | None = None,
) -> BodyTracks:
    sightings = run_chunks(
        in_context(recording, estimator.video, options.stills), estimator, options, progress
    )
    person = number_people(sightings, options, cues_of(sightings))
    about = About.of(recording, estimator.pose.card.name, sightings.faults)
    timeline, pieces = sightings.timeline, list(_pieces(sightings, person, options.raw))
    # Hours are held no more than twice.
    del sightings, person
    return BodyTracks.from_pieces(timeline, pieces, options.person or 0, about)


def _pieces(sightings: Sightings, person: np.ndarray, raw: bool) -> Iterator[Piece]:
    for stretch in stretches_of(sightings, person):
        joints = stretch.values
        filled = np.zeros(joints.shape[:2], bool)
        if not raw and len(joints) > 2:
            filled = smooth_joints(stretch.time, joints, stretch.size)
        fields = {"xy": joints[..., :2], "confidence": joints[..., 2], "filled": filled}
        yield Piece(stretch.person, stretch.frames, fields)
