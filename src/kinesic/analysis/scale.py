"""How large a person is in the picture, also when they stand side-on."""

import numpy as np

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
_MOST_FRAMES = 3000


def body_scale(xy: np.ndarray) -> float:
    """The frontal shoulder width over some frames of one shot, or NaN.

    Turning only ever shortens a length, so high percentiles stand for the true ones.
    """
    xy = xy[np.isfinite(xy[..., 0]).any(axis=1)]
    xy = xy[:: 1 + len(xy) // _MOST_FRAMES]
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
