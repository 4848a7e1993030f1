"""The whole way from one or several depth recordings to head tracks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import HEAD_CHANNELS
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Fault, Recording
from kinesic.head import fuse
from kinesic.head.estimators import AnyHeadEstimator
from kinesic.head.pose import POSE_VALUES, moved, series_of
from kinesic.head.refine import refine
from kinesic.head.units import check_unit
from kinesic.head.zero import Zero, check_zero, reference_pose
from kinesic.io.depth.sources import checked_samples
from kinesic.results.metadata import Metadata
from kinesic.results.tracks import Segment
from kinesic.results.views import HeadTracks
from kinesic.tracking.chunks import Sightings, run_chunks
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.people import chosen, number_people
from kinesic.tracking.smooth_series import smooth_series
from kinesic.tracking.stretches import Stretch, stretches_of

_SAME_CLOCK_SECONDS = 600.0


@dataclass(frozen=True, kw_only=True)
class HeadOptions:
    accurate: bool = False
    zero: Zero = False
    extrinsics: np.ndarray | None = None
    offsets: Sequence[float] | None = None
    """For each recording, the seconds from the first recording's first frame to its own."""

    def __post_init__(self) -> None:
        check_zero(self.zero)


def track(
    recordings: Sequence[Recording[DepthImage]],
    estimator: AnyHeadEstimator,
    options: Options,
    head: HeadOptions,
    progress: Progress | None = None,
) -> HeadTracks:
    first = recordings[0]
    if head.accurate and (options.stills or np.isnan(first.times[0])):
        raise KinesicError(
            "--model accurate gathers a head over a recording: it cannot take stills"
        )
    for recording in recordings:
        check_unit(checked_samples(recording), estimator, recording.path)
    if len(recordings) == 1:
        sightings, person = _follow(first, estimator, options, head, progress)
        extrinsics = np.eye(4)[None] if head.extrinsics is None else head.extrinsics
        move(sightings.estimates.values, extrinsics[0])
    else:
        sightings, person, extrinsics = _follow_and_fuse(
            recordings, estimator, options, head, progress
        )
    stretches = list(stretches_of(sightings, person))
    segments = [pose_segment(stretch, options.raw) for stretch in stretches]
    frames = {"extrinsics": extrinsics.tolist(), "zero": apply_zero(stretches, head.zero)}
    name = estimator.pose.card.name + (", accurate" if head.accurate else "")
    metadata = replace(Metadata.of(first, name, sightings.faults), frames=frames)
    timeline, first_person = sightings.timeline, options.person or 0
    return HeadTracks.from_segments(timeline, HEAD_CHANNELS, segments, metadata, first_person)


def apply_zero(stretches: list[Stretch], zero: Zero) -> dict[str, list[list[float]]]:
    """Move the stretches in place, and give each person's reference pose for the metadata."""
    references = _references(stretches, zero)
    for stretch in stretches:
        if stretch.person in references:
            move(stretch.values, np.linalg.inv(references[stretch.person]))
    return {str(number): pose.tolist() for number, pose in references.items()}


def pose_segment(stretch: Stretch, raw: bool) -> Segment:
    """It shares the stretch's values, and so moves with them."""
    position, rotation = series_of(stretch.values)
    if not raw:
        smooth_series(stretch.time, rotation, repeats=stretch.repeats)
        # Where the rotation was a glitch, so was the position.
        glitches = rotation.filled | ~rotation.is_seen
        position.values[glitches] = position.confidence[glitches] = np.nan
        smooth_series(stretch.time, position, repeats=stretch.repeats)
    return Segment(stretch.person, stretch.frame_index, [position, rotation])


def move(poses: np.ndarray, transform: np.ndarray) -> None:
    for rows in blocks(len(poses)):
        poses[rows, :POSE_VALUES] = moved(poses[rows], transform)


def _follow(
    recording: Recording[DepthImage],
    estimator: AnyHeadEstimator,
    options: Options,
    head: HeadOptions,
    progress: Progress | None,
) -> tuple[Sightings, np.ndarray]:
    sightings = run_chunks(recording, estimator, options, progress)
    person = number_people(sightings, options)
    if head.accurate:
        refine(recording, sightings, person, options, progress)
    return sightings, person


def _follow_and_fuse(
    recordings: Sequence[Recording[DepthImage]],
    estimator: AnyHeadEstimator,
    options: Options,
    head: HeadOptions,
    progress: Progress | None,
) -> tuple[Sightings, np.ndarray, np.ndarray]:
    if options.stills or any(np.isnan(recording.times[0]) for recording in recordings):
        raise KinesicError("several sensors are matched by time, so they cannot be stills")
    offsets = list(head.offsets or _offsets_by_clock(recordings))
    if len(offsets) != len(recordings) or not np.isfinite(offsets).all():
        raise KinesicError(f"--offset needs a number for each of the {len(recordings)} recordings")
    offsets = [offset - offsets[0] for offset in offsets]
    seen, faults = [], []
    for recording, offset in zip(recordings, offsets, strict=True):
        start, end = options.span.start - offset, options.span.end - offset
        if end <= 0 or start > recording.times[-1]:
            raise KinesicError(f"{recording.path} has no frame in that span")
        # A region is in the first sensor's picture, whose numbering the others follow.
        region = options.region if recording is recordings[0] else None
        shifted = replace(options, start=max(start, 0), end=end, person=None, region=region)
        shifted = shifted if options.person is None else replace(shifted, people="all")
        sightings, person = _follow(recording, estimator, shifted, head, progress)
        seen.append((sightings, person))
        faults += [
            Fault(f.time + offset, f"{recording.path.name}: {f.what}") for f in sightings.faults
        ]
    timeline = fuse.shared_timeline([sightings for sightings, _ in seen], offsets)
    sensor_tracks = [
        fuse.resample(sightings, person, offset, timeline.time)
        for (sightings, person), offset in zip(seen, offsets, strict=True)
    ]
    extrinsics = (
        fuse.estimate_extrinsics(sensor_tracks) if head.extrinsics is None else head.extrinsics
    )
    sightings, person = fuse.fuse(timeline, sensor_tracks, extrinsics)
    return replace(sightings, faults=faults), chosen(person, options.person), extrinsics


def _offsets_by_clock(recordings: Sequence[Recording[DepthImage]]) -> list[float]:
    """By their own clocks where those run together, and else as if they began together."""
    clocks = [recording.clock for recording in recordings if recording.clock is not None]
    if len(clocks) == len(recordings) and np.ptp(clocks) < min(
        _SAME_CLOCK_SECONDS, max(recording.times[-1] for recording in recordings)
    ):
        return clocks
    return [0.0] * len(recordings)


def _references(stretches: list[Stretch], zero: Zero) -> dict[int, np.ndarray]:
    by_person = defaultdict(list)
    for stretch in stretches if zero else ():
        by_person[stretch.person].append(stretch)
    references = {}
    for person, of_person in by_person.items():
        time, poses = (
            np.concatenate([s.time for s in of_person]),
            np.concatenate([s.values[:, :POSE_VALUES] for s in of_person]),
        )
        if (reference := reference_pose(time, poses, zero)) is None:
            raise KinesicError(
                f"person {person} is not seen in the span to zero on: choose another"
            )
        references[person] = reference
    return references
