"""How large a person is in the picture, also when they stand side-on or the camera zooms."""

from collections.abc import Callable

import numpy as np

from kinesic.analysis.kinematics import norms
from kinesic.analysis.trunk import lesser
from kinesic.analysis.windows import bridged, median_of_known, running_median
from kinesic.core.blocks import by_blocks
from kinesic.core.skeleton import (
    BETWEEN_EYES,
    ELBOWS,
    EYES,
    HIPS,
    NECK_TO_NOSE,
    NOSE,
    SHOULDERS,
    TORSO,
    UPPER_ARM,
    neck_of,
)

_SIDE_ON, _FRONTAL = 0.74, 0.92
"""Shoulders that look this wide, against what upright lengths lead us to expect."""
_ACROSS = (SHOULDERS, EYES)
_MOST_FRAMES = 3000
_LEAST_ZOOM = 0.1
"""The logarithm of the least change in size that is not put down to posture."""
_ZOOM_SAMPLES_A_SECOND, _ZOOM_WINDOW = 10, 9


def scale_over_shot(time: np.ndarray, poses_at: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """(frames,) of the frontal shoulder width. It is one value, unless the whole body grows.

    `poses_at` gives the (frames, joints, 2) of some of the shot's frames.
    """
    is_sampled = np.diff(np.floor(time * _ZOOM_SAMPLES_A_SECOND), prepend=-np.inf) > 0
    is_sampled[-1] = True
    sampled = np.flatnonzero(is_sampled)
    logs = by_blocks(lambda frames: _log_lengths(poses_at(frames)), sampled).T
    growth = _growth(time[sampled], np.ascontiguousarray(logs))
    zoom = np.ones(len(time)) if growth is None else np.exp(np.interp(time, time[sampled], growth))
    if growth is None and len(time) <= _MOST_FRAMES:
        return zoom * body_scale(poses_at(np.arange(len(time))))
    seen = sampled[np.isfinite(logs).any(axis=0)]
    seen = seen[:: 1 + len(seen) // _MOST_FRAMES]
    return zoom * body_scale(poses_at(seen) / zoom[seen, None, None])


def _log_lengths(xy: np.ndarray) -> np.ndarray:
    """(frames, lengths): first those that lie across, and then the upright ones."""
    neck = neck_of(xy)
    lines = [xy[:, left] - xy[:, right] for left, right in _ACROSS]
    lines += [xy[:, NOSE] - neck, (xy[:, HIPS[0]] + xy[:, HIPS[1]]) / 2 - neck]
    lines += [xy[:, elbow] - xy[:, top] for elbow, top in zip(ELBOWS, SHOULDERS, strict=True)]
    lengths = norms(np.stack(lines, axis=1))
    return np.log(np.where(lengths > 0, lengths, np.nan))


def _growth(time: np.ndarray, logs: np.ndarray) -> np.ndarray | None:
    """The logarithm of the factor that all lengths share in each frame, or None if it is steady."""
    growth = np.zeros(len(time), np.float32)
    # A median polish, since a length may be in the picture at only one end of a zoom.
    for _ in range(4):
        changes = logs - median_of_known(logs - growth, 1)[:, None]
        growth = median_of_known(changes, 0)

    def steadied(values: np.ndarray) -> np.ndarray:
        return running_median(bridged(time, values), _ZOOM_WINDOW)

    # Turning shortens only what lies across, and bowing only what is upright.
    wider, taller = changes[0], median_of_known(changes[len(_ACROSS) :], 0)
    agreed = lesser(steadied(wider), steadied(taller))
    return steadied(growth) if np.ptp(agreed) > _LEAST_ZOOM else None


def body_scale(xy: np.ndarray) -> float:
    """The frontal shoulder width over some frames of one shot, or NaN.

    Turning only ever shortens a length, so high percentiles stand for the true ones.
    """
    neck = neck_of(xy)
    shoulders = _length(xy[:, SHOULDERS[0]] - xy[:, SHOULDERS[1]], 75)
    upright = [
        _length(xy[:, HIPS].mean(axis=1) - neck, 50) / TORSO,
        _length((xy[:, ELBOWS] - xy[:, SHOULDERS]).reshape(-1, 2), 65) / UPPER_ARM,
    ]
    if np.isnan(upright).all():
        upright = [_length(xy[:, NOSE, 1:] - neck[:, 1:], 50) / NECK_TO_NOSE]
    if np.isnan(upright).all():
        upright = [np.fmax(shoulders, _length(xy[:, EYES[0]] - xy[:, EYES[1]], 75) / BETWEEN_EYES)]
    if not np.greater(upright, 0).any():
        return np.nan
    expected = np.nanmean(upright)
    trust = np.interp(np.nan_to_num(shoulders) / expected, (_SIDE_ON, _FRONTAL), (0, 1))
    return float(trust * np.nan_to_num(shoulders) + (1 - trust) * expected)


def _length(vectors: np.ndarray, percentile: float) -> float:
    lengths = np.linalg.norm(vectors, axis=1)
    lengths = lengths[np.isfinite(lengths)]
    return float(np.percentile(lengths, percentile)) if len(lengths) else np.nan
