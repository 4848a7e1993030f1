"""Several sensors: match their frames by time, and average their poses by confidence."""

from dataclasses import dataclass, replace

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import angle_between, nearest_rotation, rigid
from kinesic.head.crop import HEAD_SIZE
from kinesic.head.pose import (
    CONFIDENCE,
    POSE_VALUES,
    POSITION,
    ROTATION,
    moved,
    precision_of,
    rotation_of,
)
from kinesic.results.timeline import Timeline
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import Estimates
from kinesic.tracking.link import rows_by
from kinesic.tracking.people import NOBODY

_SAME_HEAD_MM = 120.0
_AGREEING_DEGREES = 25.0
_LEAST_SHARED_FRAMES = 10
_MOST_RESIDUAL_MM = 40.0
_LEVER_MM = 100.0
"""When placing a sensor, an error in rotation counts as its movement at this radius."""


@dataclass(frozen=True, eq=False)
class SensorTrack:
    """One person as one sensor saw them, in the frames of the shared timeline."""

    frames: np.ndarray
    poses: np.ndarray


def shared_timeline(sensors: list[Sightings], offsets: list[float]) -> Timeline:
    """The first sensor's frames, and the others' wherever it has none."""
    time = sensors[0].timeline.time
    for sightings, offset in zip(sensors[1:], offsets[1:], strict=True):
        shifted = sightings.timeline.time + offset
        after = np.searchsorted(time, shifted)
        around = np.concatenate([[-np.inf], time, [np.inf]])
        apart = np.minimum(shifted - around[after], around[after + 1] - shifted)
        in_gap = around[after + 1] - around[after] > 1.5 * _period(time)
        time = np.union1d(time, shifted[in_gap & (apart > 0.6 * _period(time)) & (shifted >= 0)])
    first = sensors[0].timeline.frame[0]
    return Timeline(first + np.arange(len(time)), time.round(6), np.zeros(len(time), int))


def _period(time: np.ndarray) -> float:
    return float(np.median(np.diff(time))) if len(time) > 1 else 1 / 30


def resample(
    sightings: Sightings, person: np.ndarray, offset: float, time: np.ndarray
) -> list[SensorTrack]:
    """Each person's poses at the shared times, between the two frames around each."""
    sensor_time = sightings.timeline.time + offset
    period, tracks = _period(sensor_time), []
    for rows in rows_by(person):
        if person[rows[0]] == NOBODY:
            continue
        rows = rows[np.argsort(sightings.frame[rows])]
        seen, values = sensor_time[sightings.frame[rows]], sightings.estimates.values[rows]
        frames = np.arange(*np.searchsorted(time, (seen[0] - period, seen[-1] + period)))
        after = np.searchsorted(seen, time[frames]).clip(0, len(seen) - 1)
        before = (after - 1).clip(0)
        lag, lead = np.abs(time[frames] - seen[before]), np.abs(seen[after] - time[frames])
        bridged = seen[after] - seen[before] < 1.5 * period
        share = np.where(bridged, lag / (lag + lead + 1e-12), lead < lag)[:, None]
        usable = (
            np.minimum(lag, lead) <= np.where(bridged & (after > before), 0.75, 0.5) * period + 1e-6
        )
        poses = ((1 - share) * values[before] + share * values[after])[usable]
        poses[:, ROTATION] = nearest_rotation(rotation_of(poses)).reshape(-1, 9)
        if len(poses):
            tracks.append(SensorTrack(frames[usable], poses))
    return tracks


def estimate_extrinsics(sensors: list[list[SensorTrack]]) -> np.ndarray:
    """Into the first sensor's frame, each sensor by way of the one that it shares most with."""
    placed = {0: np.eye(4)}
    while len(placed) < len(sensors):
        fits = [
            (*fit, known, new)
            for known in placed
            for new in set(range(len(sensors))) - set(placed)
            for a in sensors[known][:4]
            for b in sensors[new][:4]
            if (fit := _alignment(a, b)) is not None
        ]
        if not fits:
            missing = min(set(range(len(sensors))) - set(placed)) + 1
            raise KinesicError(
                f"recording {missing} does not show the same head at the same times as the "
                "others: pass --extrinsics, or --offset if it began at another moment"
            )
        _, transform, known, new = max(fits, key=lambda fit: fit[0])
        placed[new] = placed[known] @ transform
    return np.array([placed[sensor] for sensor in range(len(sensors))])


def _alignment(a: SensorTrack, b: SensorTrack) -> tuple[float, np.ndarray] | None:
    """How well, and by which transform, `b` becomes `a`."""
    _, in_a, in_b = np.intersect1d(a.frames, b.frames, return_indices=True)
    if len(in_a) < _LEAST_SHARED_FRAMES:
        return None
    target, source = a.poses[in_a], b.poses[in_b]
    prior = 1 / (1 / precision_of(target[:, CONFIDENCE]) + 1 / precision_of(source[:, CONFIDENCE]))
    weights = prior
    for _ in range(4):
        centroids = [np.average(p[:, POSITION], axis=0, weights=weights) for p in (target, source)]
        centred_target, centred_source = (
            target[:, POSITION] - centroids[0],
            source[:, POSITION] - centroids[1],
        )
        covariances = centred_target[:, :, None] * centred_source[:, None]
        rotations = rotation_of(target) @ rotation_of(source).transpose(0, 2, 1)
        rotation = nearest_rotation(
            np.average(covariances + _LEVER_MM**2 / 2 * rotations, axis=0, weights=weights)
        )
        transform = rigid(rotation, centroids[0] - rotation @ centroids[1])
        fitted = moved(source, transform)
        residual = np.hypot(
            np.linalg.norm(fitted[:, POSITION] - target[:, POSITION], axis=1),
            _LEVER_MM * np.radians(angle_between(rotation_of(fitted), rotation_of(target))),
        )
        weights = prior / (1 + (residual / (2 * np.median(residual) + 1e-6)) ** 2)
    typical = float(np.average(residual, weights=weights))
    return (
        (float(prior.sum()) / (1 + typical**2), transform) if typical < _MOST_RESIDUAL_MM else None
    )


def fuse(
    timeline: Timeline, sensors: list[list[SensorTrack]], extrinsics: np.ndarray
) -> tuple[Sightings, np.ndarray]:
    """Sightings in the world's frame, and a person number for each."""
    people: list[list[SensorTrack]] = []
    for tracks, transform in zip(sensors, extrinsics, strict=True):
        known = list(people)
        for track in (replace(track, poses=moved(track.poses, transform)) for track in tracks):
            distances = [min(_distance(track, other) for other in person) for person in known]
            if known and min(distances) < _SAME_HEAD_MM:
                known[int(np.argmin(distances))].append(track)
            else:
                people.append([track])
    merged = [_merged(tracks) for tracks in people]
    parts = [
        Estimates(
            track.poses,
            np.column_stack(
                [track.poses[:, POSITION][:, :2], np.full(len(track.poses), HEAD_SIZE)]
            ),
            np.ones(len(track.poses)),
            track.poses[:, CONFIDENCE],
        )
        for track in merged
    ]
    frames = np.concatenate([np.zeros(0, int), *(track.frames for track in merged)])
    person = np.repeat(np.arange(len(merged)), [len(track.frames) for track in merged])
    return Sightings(
        timeline, frames, person, Estimates.joined(parts, (POSE_VALUES,)), [], []
    ), person


def _distance(a: SensorTrack, b: SensorTrack) -> float:
    """Between two tracks of perhaps one head. Without a shared frame, between their medians."""
    _, in_a, in_b = np.intersect1d(a.frames, b.frames, return_indices=True)
    if len(in_a):
        return float(
            np.median(np.linalg.norm((a.poses[in_a] - b.poses[in_b])[:, POSITION], axis=1))
        )
    usual = [np.median(track.poses[:, POSITION], axis=0) for track in (a, b)]
    return float(np.linalg.norm(usual[0] - usual[1])) / 2


def _merged(tracks: list[SensorTrack]) -> SensorTrack:
    frames, slot = np.unique(
        np.concatenate([track.frames for track in tracks]), return_inverse=True
    )
    poses = np.concatenate([track.poses for track in tracks])
    weight = precision_of(poses[:, CONFIDENCE])
    best = np.zeros(len(frames), int)
    order = np.argsort(weight)
    best[slot[order]] = order
    # A sensor that contradicts a surer one has made a mistake, not a noisy measurement.
    weight *= angle_between(rotation_of(poses), rotation_of(poses[best[slot]])) < _AGREEING_DEGREES
    total = np.bincount(slot, weight)
    mean = (
        np.column_stack([np.bincount(slot, weight * column) for column in poses.T]) / total[:, None]
    )
    mean[:, ROTATION] = nearest_rotation(rotation_of(mean)).reshape(-1, 9)
    mean[:, CONFIDENCE] = total / (1 + total)
    return SensorTrack(frames, mean)
