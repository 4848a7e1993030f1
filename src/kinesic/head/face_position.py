"""A head's pose in the camera's frame, from its face's points and a mean face."""

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.rotation import turned_towards
from kinesic.head.face_values import points_of
from kinesic.head.pose import POSITION, ROTATION, rotation_of

MEAN_FACE_MM = {
    27: (0, -36, -38), 30: (0, -3, -61), 33: (0, 13, -46), 31: (-12, 12, -39), 35: (12, 12, -39),
    36: (-45, -33, -16), 39: (-18, -32, -22), 42: (18, -32, -22), 45: (45, -33, -16),
    48: (-25, 36, -32), 51: (0, 26, -48), 54: (25, 36, -32),
}  # fmt: skip
"""Points that the jaw does not move, in the head's frame. Measured on ICT-FaceKit's mean head."""
_POINTS, _MEAN_FACE = list(MEAN_FACE_MM), np.array(list(MEAN_FACE_MM.values()), float)


def place_in_camera_frame(values: np.ndarray, camera: Camera) -> None:
    """Give rows of `face_values` their positions and the camera's axes, in place."""
    rotations, positions = in_camera_frame(camera, points_of(values), rotation_of(values))
    values[:, ROTATION], values[:, POSITION] = rotations.reshape(-1, 9), positions


def in_camera_frame(
    camera: Camera, points: np.ndarray, rotations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rotations (n, 3, 3) and positions (n, 3), for points (n, 68, 2) in pixels.

    The given `rotations` are along the line of sight, as a crop shows them. The distance is that
    at which a mean face would look as large.
    """
    rays = camera.rays(points[:, _POINTS].reshape(-1, 2).astype(float))
    rays = rays.reshape(len(points), len(_POINTS), 3)
    sights = np.array([turned_towards(ray) for ray in rays.mean(axis=1)])
    # Seen along the line of sight, each point gives x + tx = u (z + tz), and the same for y.
    ahead = rays @ sights
    seen, face = ahead[..., :2] / ahead[..., 2:], _MEAN_FACE @ rotations.transpose(0, 2, 1)
    known = face[..., :2] - seen * face[..., 2:]
    seen_mean, known_mean = seen.mean(axis=1), known.mean(axis=1)
    extent = np.linalg.norm(known - known_mean[:, None], axis=(1, 2))
    seen_extent = np.linalg.norm(seen - seen_mean[:, None], axis=(1, 2))
    distance = (extent / np.maximum(seen_extent, 1e-9))[:, None]
    shifts = np.column_stack([seen_mean * distance - known_mean, distance])
    return sights @ rotations, (sights @ shifts[..., None])[..., 0]
