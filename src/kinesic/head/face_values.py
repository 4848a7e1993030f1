"""A head in footage as one row of numbers: its pose, as for depth, and then its face."""

import numpy as np

from kinesic.core.channels import HEAD_CHANNELS
from kinesic.core.face import EXPRESSION, FACE
from kinesic.core.series import Series
from kinesic.head import pose

FOOTAGE_CHANNELS = (*HEAD_CHANNELS, FACE, EXPRESSION)
_POINTS = slice(pose.POSE_VALUES, pose.POSE_VALUES + int(np.prod(FACE.value_shape)))
_SIGNALS = slice(_POINTS.stop, _POINTS.stop + len(EXPRESSION.labels))
FACE_VALUES = _SIGNALS.stop
SMOOTHING_SIDES = 0.65
"""The size by which a face's points are smoothed: the same as on a body."""


def packed(poses: np.ndarray, points: np.ndarray, signals: np.ndarray) -> np.ndarray:
    return np.column_stack([poses, points.reshape(len(points), -1), signals])


def points_of(values: np.ndarray) -> np.ndarray:
    return values[..., _POINTS].reshape(*values.shape[:-1], *FACE.value_shape)


def face_series_of(values: np.ndarray) -> tuple[Series, Series]:
    """The points and the signals of (..., FACE_VALUES), whose values they share."""
    confidence = values[..., pose.CONFIDENCE]
    of_points = np.repeat(confidence[..., None], FACE.value_shape[0], axis=-1)
    return (
        Series.measured(FACE, points_of(values), of_points),
        Series.measured(EXPRESSION, values[..., _SIGNALS], confidence.copy()),
    )
