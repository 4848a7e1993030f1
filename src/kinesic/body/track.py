"""The whole way from a colour recording to body tracks."""

from collections.abc import Iterator

import numpy as np

from kinesic.body.context import in_context
from kinesic.body.estimators import AnyBodyEstimator
from kinesic.body.smooth import smooth_joints
from kinesic.core.blocks import by_blocks
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import WRISTS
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
    person = number_people(sightings, options, _liveliness(sightings))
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


def _liveliness(sightings: Sightings) -> np.ndarray:
    """How much the wrists have moved since the sighting before."""
    values = sightings.estimates.values
    moved = np.zeros(len(values), np.float32)
    moved[1:] = by_blocks(_wrist_steps, values[:-1], values[1:])
    same = np.diff(sightings.tracklet, prepend=-1) == 0
    return same * np.clip(moved / sightings.estimates.boxes[:, 2] / 0.1, 0, 1)


def _wrist_steps(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.nansum(np.abs(after[:, WRISTS, :2] - before[:, WRISTS, :2]), axis=(1, 2))
