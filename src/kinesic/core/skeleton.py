"""The joints that we track. Left and right are the person's own."""

import numpy as np

JOINTS = (
    "nose",
    "left_eye",
    "right_eye",
    "left_shoulder",
    "right_shoulder",
    "left_elbow",
    "right_elbow",
    "left_wrist",
    "right_wrist",
    "left_hip",
    "right_hip",
)
NOSE = 0
EYES, SHOULDERS, ELBOWS, WRISTS, HIPS = [1, 2], [3, 4], [5, 6], [7, 8], [9, 10]
OTHER_SIDE = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9]
LIMBS = ((0, 1), (0, 2), (3, 4), (3, 9), (4, 10), (9, 10), (3, 5), (5, 7), (4, 6), (6, 8))

# Median lengths in the training sets, in shoulder widths.
_TORSO, _UPPER_ARM = 1.4, 0.88


def neck_of(xy: np.ndarray) -> np.ndarray:
    """The point between the shoulders, for poses of shape (..., joints, 2)."""
    return (xy[..., SHOULDERS[0], :] + xy[..., SHOULDERS[1], :]) / 2


def frontal_width(xy: np.ndarray) -> float:
    """The shoulder width that one pose would have facing the camera. Missing joints are NaN."""
    shoulders = np.linalg.norm(xy[SHOULDERS[0]] - xy[SHOULDERS[1]])
    torso = np.linalg.norm(xy[HIPS].mean(axis=0) - neck_of(xy)) / _TORSO
    arm = np.fmax(*np.linalg.norm(xy[ELBOWS] - xy[SHOULDERS], axis=1)) / _UPPER_ARM
    upright = [length for length in (torso, arm) if np.isfinite(length)]
    return float(max(shoulders, 0.92 * np.mean(upright)) if upright else shoulders)
