"""Poses relative to a person's own resting pose, so that the camera's pose does not matter."""

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Span
from kinesic.core.rotation import angle_between, nearest_rotation, rigid
from kinesic.head.pose import POSITION, rotation_of

Zero = bool | tuple[float, float]
_REST_SIGMA_DEGREES = 6.0
_CANDIDATES, _VOTERS = 200, 2000


def check_zero(zero: Zero) -> None:
    if not isinstance(zero, bool) and not 0 <= zero[0] < zero[1]:
        raise KinesicError("the span to zero on must start at 0 or later, and end after it starts")


def reference_pose(time: np.ndarray, poses: np.ndarray, zero: Zero) -> np.ndarray | None:
    """The 4x4 mean pose over a span, or the commonest pose. None if the span has no pose."""
    seen = ~np.isnan(poses[:, 0])
    poses = poses[seen if isinstance(zero, bool) else seen & Span(*zero).holds(time)]
    if not len(poses):
        return None
    weights = _rest_weights(rotation_of(poses)) if isinstance(zero, bool) else None
    mean = np.average(poses, axis=0, weights=weights)
    return rigid(nearest_rotation(rotation_of(mean)), np.nan_to_num(mean[POSITION]))


def resting_rotation(rotations: np.ndarray) -> np.ndarray:
    """The commonest of those that are not NaN, or the identity if all are."""
    seen = rotations[np.isfinite(rotations[:, 0, 0])]
    seen = seen[:: 1 + len(seen) // (5 * _VOTERS)]
    if not len(seen):
        return np.eye(3)
    return nearest_rotation(np.average(seen, axis=0, weights=_rest_weights(seen)))


def _rest_weights(rotations: np.ndarray) -> np.ndarray:
    candidates, voters = (rotations[:: 1 + len(rotations) // n] for n in (_CANDIDATES, _VOTERS))
    rest = max(candidates, key=lambda candidate: _nearness(candidate, voters).sum())
    for _ in range(4):
        rest = nearest_rotation(np.average(rotations, axis=0, weights=_nearness(rest, rotations)))
    return _nearness(rest, rotations)


def _nearness(rotation: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(-((angle_between(rotation, others) / _REST_SIGMA_DEGREES) ** 2) / 2)
