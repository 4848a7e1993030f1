"""The whole way from a colour recording to body tracks."""

from functools import partial

import numpy as np

from kinesic.body.context import in_context
from kinesic.body.cues import cues_of
from kinesic.body.estimators import AnyBodyEstimator
from kinesic.core.channels import BODY
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.series import Series
from kinesic.results.metadata import Metadata
from kinesic.results.tracks import Segment
from kinesic.results.views import BodyTracks
from kinesic.tracking.chunks import run_chunks
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.people import number_people
from kinesic.tracking.smooth_series import smooth_series
from kinesic.tracking.stretches import Stretch, stretches_of


def track(
    recording: Recording[Picture],
    estimator: AnyBodyEstimator,
    options: Options,
    progress: Progress | None = None,
) -> BodyTracks:
    prepare = partial(in_context, video=estimator.video, stills=options.stills)
    sightings = run_chunks(recording, estimator, options, progress, prepare)
    person = number_people(sightings, options, cues_of(sightings))
    metadata = Metadata.of(recording, estimator.pose.card.name, sightings.faults)
    segments = [_segment(stretch, options.raw) for stretch in stretches_of(sightings, person)]
    timeline = sightings.timeline
    # Free the sightings before allocating the tracks.
    del sightings, person
    return BodyTracks.from_segments(timeline, [BODY], segments, metadata, options.person or 0)


def _segment(stretch: Stretch, raw: bool) -> Segment:
    joints = series_of(stretch.values)
    if not raw:
        smooth_series(stretch.time, joints, stretch.size, stretch.repeats)
    return Segment(stretch.person, stretch.frame_index, [joints])


def series_of(values: np.ndarray) -> Series:
    """The estimator's (..., joints, 3) of x, y and confidence, whose memory it shares."""
    return Series.measured(BODY, values[..., :2], values[..., 2])
