"""A head's pose as one row of numbers: its rotation by rows, its position, and a confidence.

The position is NaN where it is not known. A row may go on with other values.
"""

import numpy as np

from kinesic.core.channels import HEAD, HEAD_POSITION
from kinesic.core.series import Series

POSE_VALUES = 13
ROTATION, POSITION, CONFIDENCE = slice(0, 9), slice(9, 12), 12
_HALF_CONFIDENCE_DEGREES = 6.0


def packed(rotation: np.ndarray, position: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    return np.column_stack([rotation.reshape(-1, 9), position, confidence])


def rotation_of(values: np.ndarray) -> np.ndarray:
    return values[..., ROTATION].reshape(*values.shape[:-1], 3, 3)


def confidence_for(expected_degrees: np.ndarray | float) -> np.ndarray:
    return 1 / (1 + np.square(expected_degrees / _HALF_CONFIDENCE_DEGREES))


def precision_of(confidence: np.ndarray) -> np.ndarray:
    """The weight that a pose deserves in a mean: one over its expected error squared."""
    return confidence / np.maximum(1 - confidence, 1e-3)


def moved(values: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """The poses in another frame, given the 4x4 matrix into it."""
    turn, shift = transform[:3, :3], transform[:3, 3]
    position = values[:, POSITION] @ turn.T + shift
    return packed(turn @ rotation_of(values), position, values[:, CONFIDENCE])


def series_of(poses: np.ndarray) -> tuple[Series, Series]:
    """The position and the rotation of (frames, 13), whose values they share."""
    places, confidence = poses[..., POSITION], poses[..., CONFIDENCE]
    of_places = np.where(np.isnan(places[..., 0]), places[..., 0], confidence)
    position = Series.measured(HEAD_POSITION, places, of_places)
    return position, Series.measured(HEAD, rotation_of(poses), confidence)
