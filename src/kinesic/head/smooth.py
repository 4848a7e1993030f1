"""Filling and smoothing one head within one shot, on rotations and never on their angles."""

import numpy as np

from kinesic.core.blocks import blocks, by_blocks
from kinesic.core.rotation import angle_between, nearest_rotation
from kinesic.head.pose import CONFIDENCE, POSITION, ROTATION, rotation_of
from kinesic.tracking.smooth import fill_gaps, noise_of, smoothed

_DEGREE = np.radians(1) * np.sqrt(2)
"""The distance between two rotation matrices that are a degree apart."""


def smooth_poses(time: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Work in place on rows of poses. Returns which were filled."""
    turn = rotation_of(poses)
    there_and_back = by_blocks(_leaps, turn[:-2], turn[1:-1], turn[2:])
    poses[1:-1][there_and_back & (time[2:] - time[:-2] <= 0.15)] = np.nan
    filled = fill_gaps(time, poses)
    poses[filled, CONFIDENCE] /= 2
    for part, least, most, stride in (
        (ROTATION, 0.5 * _DEGREE, 5 * _DEGREE, 30 * _DEGREE),
        (POSITION, 1.0, 8.0, 80.0),
    ):
        tolerance = np.clip(2.5 * noise_of(poses[:, part]), least, most)
        poses[:, part] = smoothed(time, poses[:, part], tolerance, stride)
    # A weighted sum of rotation matrices, made a rotation again, is their mean.
    for rows in blocks(len(poses)):
        poses[rows, ROTATION] = nearest_rotation(rotation_of(poses[rows])).reshape(-1, 9)
    return filled


def _leaps(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    leap = np.minimum(angle_between(now, before), angle_between(now, after))
    return leap > 15 + 2 * angle_between(before, after)
