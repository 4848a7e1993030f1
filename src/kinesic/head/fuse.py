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

_SAME_HEAD = 120.0
_AGREEING_DEGREES = 25.0
_LEAST_SHARED_FRAMES = 10
_MOST_MISFIT = 40.0
_LEVER = 100.0
"""Millimetres: how a degree of rotation is weighed against position when placing a sensor."""


@dataclass(frozen=True, eq=False)
class View:
    """One person as one sensor saw them, in the frames of the shared timeline."""

    frames: np.ndarray
    poses: np.ndarray


def shared_timeline(sensors: list[Sightings], offsets: list[float]) -> Timeline:
    """The first sensor's frames, and the others' wherever it has none."""
    time = sensors[0].timeline.time
    for sightings, offset in zip(sensors[1:], offsets[1:], strict=True):
        own = sightings.timeline.time + offset
        after = np.searchsorted(time, own)
        around = np.concatenate([[-np.inf], time, [np.inf]])
        apart = np.minimum(own - around[after], around[after + 1] - own)
        in_gap = around[after + 1] - around[after] > 1.5 * _period(time)
        time = np.union1d(time, own[in_gap & (apart > 0.6 * _period(time)) & (own >= 0)])
    first = sensors[0].timeline.frame[0]
    return Timeline(first + np.arange(len(time)), time.round(6), np.zeros(len(time), int))


def _period(time: np.ndarray) -> float:
    return float(np.median(np.diff(time))) if len(time) > 1 else 1 / 30


def views_of(
    sightings: Sightings, person: np.ndarray, offset: float, time: np.ndarray
) -> list[View]:
    """Each person's poses at the shared times, between the two frames around each."""
    own_time = sightings.timeline.time + offset
    period, views = _period(own_time), []
    for rows in rows_by(person):
        if person[rows[0]] == NOBODY:
            continue
        rows = rows[np.argsort(sightings.frame[rows])]
        seen, values = own_time[sightings.frame[rows]], sightings.estimates.values[rows]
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
            views.append(View(frames[usable], poses))
    return views


def estimate_extrinsics(sensors: list[list[View]]) -> np.ndarray:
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


def _alignment(a: View, b: View) -> tuple[float, np.ndarray] | None:
    """How well, and by which transform, `b` becomes `a`."""
    _, in_a, in_b = np.intersect1d(a.frames, b.frames, return_indices=True)
    if len(in_a) < _LEAST_SHARED_FRAMES:
        return None
    target, source = a.poses[in_a], b.poses[in_b]
    prior = 1 / (1 / precision_of(target[:, CONFIDENCE]) + 1 / precision_of(source[:, CONFIDENCE]))
    weights = prior
    for _ in range(4):
        middles = [np.average(p[:, POSITION], axis=0, weights=weights) for p in (target, source)]
        spans = (target[:, POSITION] - middles[0])[:, :, None] * (source[:, POSITION] - middles[1])[
            :, None
        ]
        turns = rotation_of(target) @ rotation_of(source).transpose(0, 2, 1)
        turn = nearest_rotation(np.average(spans + _LEVER**2 / 2 * turns, axis=0, weights=weights))
        transform = rigid(turn, middles[0] - turn @ middles[1])
        fitted = moved(source, transform)
        misfit = np.hypot(
            np.linalg.norm(fitted[:, POSITION] - target[:, POSITION], axis=1),
            _LEVER * np.radians(angle_between(rotation_of(fitted), rotation_of(target))),
        )
        weights = prior / (1 + (misfit / (2 * np.median(misfit) + 1e-6)) ** 2)
    typical = float(np.average(misfit, weights=weights))
    return (float(prior.sum()) / (1 + typical**2), transform) if typical < _MOST_MISFIT else None


def fuse(
    timeline: Timeline, sensors: list[list[View]], extrinsics: np.ndarray
) -> tuple[Sightings, np.ndarray]:
    """Sightings in the world's frame, and a person number for each."""
    people: list[list[View]] = []
    for views, transform in zip(sensors, extrinsics, strict=True):
        known = list(people)
        for view in (replace(view, poses=moved(view.poses, transform)) for view in views):
            distances = [min(_distance(view, other) for other in person) for person in known]
            if known and min(distances) < _SAME_HEAD:
                known[int(np.argmin(distances))].append(view)
            else:
                people.append([view])
    merged = [_merged(views) for views in people]
    parts = [
        Estimates(
            view.poses,
            np.column_stack([view.poses[:, POSITION][:, :2], np.full(len(view.poses), HEAD_SIZE)]),
            np.ones(len(view.poses)),
            view.poses[:, CONFIDENCE],
        )
        for view in merged
    ]
    frames = np.concatenate([np.zeros(0, int), *(view.frames for view in merged)])
    person = np.repeat(np.arange(len(merged)), [len(view.frames) for view in merged])
    return Sightings(
        timeline, frames, person, Estimates.joined(parts, (POSE_VALUES,)), [], []
    ), person


def _distance(a: View, b: View) -> float:
    """Between two views of perhaps one head. Without a shared frame, between their usual places."""
    _, in_a, in_b = np.intersect1d(a.frames, b.frames, return_indices=True)
    if len(in_a):
        return float(
            np.median(np.linalg.norm((a.poses[in_a] - b.poses[in_b])[:, POSITION], axis=1))
        )
    usual = [np.median(view.poses[:, POSITION], axis=0) for view in (a, b)]
    return float(np.linalg.norm(usual[0] - usual[1])) / 2


def _merged(views: list[View]) -> View:
    frames, slot = np.unique(np.concatenate([view.frames for view in views]), return_inverse=True)
    poses = np.concatenate([view.poses for view in views])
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
    return View(frames, mean)
