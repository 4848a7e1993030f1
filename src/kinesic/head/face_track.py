"""The whole way from colour or infrared footage to head tracks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.camera import Camera
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.head.face_estimate import FaceEstimator
from kinesic.head.face_position import place_in_camera_frame
from kinesic.head.face_values import FOOTAGE_CHANNELS, SMOOTHING_SIDES, face_series_of
from kinesic.head.track import HeadOptions, apply_zero, move, pose_segment
from kinesic.results.metadata import Metadata
from kinesic.results.tracks import Segment
from kinesic.results.views import HeadTracks
from kinesic.tracking.chunks import Sightings, run_chunks
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.people import Cues, number_people
from kinesic.tracking.smooth_series import smooth_series
from kinesic.tracking.stage import whole
from kinesic.tracking.stretches import Stretch, stretches_of

_FROZEN_SIDES = 0.015
"""How far the box of a face on a poster strays."""


def track_faces(
    recording: Recording[Picture],
    estimator: FaceEstimator,
    camera: Camera | None,
    options: Options,
    head: HeadOptions,
    progress: Progress | None = None,
) -> HeadTracks:
    """Without a `camera`, rotations are along the line of sight and positions are empty."""
    sightings, person = follow_faces(recording, estimator, options, progress)
    values = sightings.estimates.values
    if camera:
        for rows in blocks(len(values)):
            place_in_camera_frame(values[rows], camera)
    extrinsics = np.eye(4)[None] if head.extrinsics is None else head.extrinsics
    move(values, extrinsics[0])
    stretches = list(stretches_of(sightings, person))
    segments = [face_segment(stretch, options.raw) for stretch in stretches]
    frames = {"extrinsics": extrinsics.tolist(), "zero": apply_zero(stretches, head.zero)}
    metadata = Metadata.of(recording, estimator.name, sightings.faults)
    return HeadTracks.from_segments(
        sightings.timeline,
        FOOTAGE_CHANNELS,
        segments,
        replace(metadata, frames=frames),
        options.person or 0,
    )


def follow_faces(
    recording: Recording[Picture],
    estimator: FaceEstimator,
    options: Options,
    progress: Progress | None,
    prepare: Callable[[Recording[Picture]], Recording[Picture]] = whole,
) -> tuple[Sightings, np.ndarray]:
    """The sightings, and a person's number for each."""
    sightings = run_chunks(recording, estimator, options, progress, prepare, stage_name="faces")
    return sightings, number_people(sightings, options, _cues_of(sightings))


def face_segment(stretch: Stretch, raw: bool) -> Segment:
    """With a series for each of `FOOTAGE_CHANNELS`."""
    face = face_series_of(stretch.values)
    for series in () if raw else face:
        smooth_series(stretch.time, series, SMOOTHING_SIDES * stretch.size, stretch.repeats)
    pose = pose_segment(stretch, raw)
    return pose._replace(series=[*pose.series, *face])


def _cues_of(sightings: Sightings) -> Cues:
    estimates = sightings.estimates
    return Cues(
        liveliness=np.zeros(len(estimates.boxes), np.float32),
        convincing=estimates.presence > 0.5,
        is_frozen=partial(_is_frozen, estimates.boxes),
    )


def _is_frozen(boxes: np.ndarray, rows: np.ndarray) -> bool:
    middle = np.median(boxes[rows], axis=0)
    stray = np.percentile(np.hypot(*(boxes[rows, :2] - middle[:2]).T), 95)
    return bool(stray < _FROZEN_SIDES * middle[2])
