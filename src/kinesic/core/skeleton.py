"""Skeletons as data, and the upper body's. Left and right are the person's own."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Layout:
    """How another tool stores a skeleton."""

    tool: str
    """Its format: "coco", "openpose", "openface", "pose", or "deeplabcut" for other names."""
    group: str
    """The key or the component that holds the points."""
    slots: tuple[str, ...] = ()
    """Our names in the tool's order. "a+b" is a midpoint, and any other name stays empty."""
    labels: tuple[str, ...] = ()
    """For a tool that stores names and takes any order: its name for each of our points."""


@dataclass(frozen=True)
class Skeleton:
    names: tuple[str, ...]
    """Unique among all channels. One that starts with `left_` or `right_` has that side."""
    edges: tuple[tuple[int, int], ...] = ()
    mirror_pairs: tuple[tuple[int, int], ...] = ()
    hidden_edges: tuple[tuple[int, int], ...] = ()
    """Exported, but not drawn."""
    fine: tuple[int, ...] = ()
    """Points whose small movements matter: they are smoothed less, and drawn smaller."""
    layouts: tuple[Layout, ...] = ()
    """A tool's first is written, and any of them is read."""

    @property
    def drawn_edges(self) -> list[tuple[int, int]]:
        return [edge for edge in self.edges if edge not in self.hidden_edges]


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
COCO_JOINTS = (
    *JOINTS[:3], "left_ear", "right_ear", *JOINTS[3:],
    "left_knee", "right_knee", "left_ankle", "right_ankle",
)  # fmt: skip
NOSE = 0
EYES, SHOULDERS, ELBOWS, WRISTS, HIPS = [1, 2], [3, 4], [5, 6], [7, 8], [9, 10]
SEVEN = [NOSE, *SHOULDERS, *ELBOWS, *WRISTS]
"""The joints of Pfister et al., with the nose for their head."""
OTHER_SIDE = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9]
LIMBS = ((0, 1), (0, 2), (3, 4), (3, 9), (4, 10), (9, 10), (3, 5), (5, 7), (4, 6), (6, 8))

_OPENPOSE_TOP = (
    "nose", "left_shoulder+right_shoulder", "right_shoulder", "right_elbow", "right_wrist",
    "left_shoulder", "left_elbow", "left_wrist",
)  # fmt: skip
_OPENPOSE_REST = ("right_hip", "", "", "left_hip", "", "", "right_eye", "left_eye", "", "")
_BODY_25 = (*_OPENPOSE_TOP, "left_hip+right_hip", *_OPENPOSE_REST, *[""] * 6)
UPPER_BODY = Skeleton(
    names=JOINTS,
    edges=LIMBS,
    mirror_pairs=tuple((left, right) for left, right in (EYES, SHOULDERS, ELBOWS, WRISTS, HIPS)),
    hidden_edges=LIMBS[:2],
    fine=(NOSE, *EYES),
    layouts=(
        Layout("coco", "keypoints", COCO_JOINTS),
        Layout("openpose", "pose_keypoints_2d", _BODY_25),
        Layout("openpose", "pose_keypoints_2d", _OPENPOSE_TOP + _OPENPOSE_REST),
        # With MediaPipe's names, pose-format knows where the shoulders are.
        Layout("pose", "POSE_LANDMARKS", labels=tuple(name.upper() for name in JOINTS)),
    ),
)

RIGHT_WITHIN = 0.2
"""Shoulder widths from the truth within which a joint counts as right."""

# Median lengths in the training sets, in shoulder widths.
TORSO, UPPER_ARM, NECK_TO_NOSE, BETWEEN_EYES = 1.4, 0.88, 0.56, 0.2


def neck_of(xy: np.ndarray) -> np.ndarray:
    """The point between the shoulders, for poses of shape (..., joints, 2)."""
    return (xy[..., SHOULDERS[0], :] + xy[..., SHOULDERS[1], :]) / 2


def frontal_width(xy: np.ndarray) -> float:
    """The shoulder width that one pose would have facing the camera. Missing joints are NaN."""
    shoulders = np.linalg.norm(xy[SHOULDERS[0]] - xy[SHOULDERS[1]])
    torso = np.linalg.norm(xy[HIPS].mean(axis=0) - neck_of(xy)) / TORSO
    arm = np.fmax(*np.linalg.norm(xy[ELBOWS] - xy[SHOULDERS], axis=1)) / UPPER_ARM
    upright = [length for length in (torso, arm) if np.isfinite(length)]
    return float(max(shoulders, 0.92 * np.mean(upright)) if upright else shoulders)


def box_of(xy: np.ndarray) -> np.ndarray:
    """The neck and frontal width of one pose, judged by the face if a shoulder is missing."""
    if np.isfinite(xy[SHOULDERS]).all():
        return np.array([*neck_of(xy), frontal_width(xy)])
    width = np.linalg.norm(xy[EYES[0]] - xy[EYES[1]]) / BETWEEN_EYES
    return np.array([xy[NOSE, 0], xy[NOSE, 1] + NECK_TO_NOSE * width, width])
