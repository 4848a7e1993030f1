"""Rotations as matrices of shape (..., 3, 3). Angles are in degrees.

R = Rz(roll) Ry(yaw) Rx(pitch). Positive pitch looks down, positive yaw to the image's left.
"""

import math
from typing import Any

import numpy as np


def from_angles(yaw: float, pitch: float, roll: float) -> np.ndarray:
    sy, sp, sr = (math.sin(math.radians(angle)) for angle in (yaw, pitch, roll))
    cy, cp, cr = (math.cos(math.radians(angle)) for angle in (yaw, pitch, roll))
    return _from_parts(sy, sp, sr, cy, cp, cr)


def from_angle_rows(angles: np.ndarray) -> np.ndarray:
    """For rows of yaw, pitch and roll."""
    radians = np.radians(angles.T, dtype=float)
    return _from_parts(*np.sin(radians), *np.cos(radians)).transpose(2, 0, 1)


def _from_parts(*sines_and_cosines: Any) -> np.ndarray:
    sy, sp, sr, cy, cp, cr = sines_and_cosines
    return np.array(
        [
            [cr * cy, cr * sy * sp - sr * cp, cr * sy * cp + sr * sp],
            [sr * cy, sr * sy * sp + cr * cp, sr * sy * cp - cr * sp],
            [-sy, cy * sp, cy * cp],
        ]
    )


def to_angles(rotation: np.ndarray) -> np.ndarray:
    """Yaw, pitch and roll along the last axis.

    Every rotation has two such triples. This is the one with the head the right way up, so that
    a turn past the profile reads as a yaw above 90.
    """
    r = np.asarray(rotation, float)
    side = np.where(r[..., 0, 0] + r[..., 2, 2] < 0, -1.0, 1.0)
    across = np.hypot(r[..., 0, 0], r[..., 1, 0])
    yaw = np.arctan2(-r[..., 2, 0], side * across)
    roll = np.where(across < 1e-6, 0, np.arctan2(side * r[..., 1, 0], side * r[..., 0, 0]))
    sin, cos = np.sin(roll), np.cos(roll)
    pitch = np.arctan2(
        sin * r[..., 0, 2] - cos * r[..., 1, 2], cos * r[..., 1, 1] - sin * r[..., 0, 1]
    )
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The geodesic distance."""
    chord = np.linalg.norm(np.asarray(a, float) - b, axis=(-2, -1))
    return np.degrees(2 * np.arcsin(np.minimum(chord / math.sqrt(8), 1)))


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """Of a sum of rotations, this is their mean. NaN stays NaN."""
    known = np.isfinite(matrix).all(axis=(-2, -1), keepdims=True)
    u, _, vt = np.linalg.svd(np.where(known, matrix, np.eye(3)))
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return np.where(known, u @ vt, np.nan)


def turned_towards(direction: np.ndarray) -> np.ndarray:
    """The least rotation that takes the z axis to `direction`."""
    x, y, z = (direction / np.linalg.norm(direction)).tolist()
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


def rigid(rotation: np.ndarray, shift: np.ndarray | tuple[float, float, float]) -> np.ndarray:
    """The 4x4 matrix of p -> rotation p + shift."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, shift
    return matrix
