"""A camera's intrinsics. Its frame has x right, y down and z forward, in millimetres."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.warp import Size

_UNTIL_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-3)
# OpenCV 4 takes stopping criteria only in a function that OpenCV 5 lacks.
_undistort_points = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True)
class Camera:
    """A depth camera's intrinsics, to pass as `intrinsics`.

    Args:
        fx: The focal length across, in pixels.
        fy: The focal length down, in pixels.
        cx: The x of the principal point. Pixel centres lie at integers.
        cy: Its y.
        distortion: k1, k2, p1, p2, k3, k4, k5 and k6 as in OpenCV, or the first few of them.
        size: The width and height that these numbers are for. Other frames are then refused.
        is_inverse: The terms take pixels to rays, as in RealSense's inverse Brown-Conrady model.

    Raises:
        KinesicError: If a number is not finite, or a focal length is not above 0.

    Example:
        >>> heads = kinesic.track_head("drive.mkv", intrinsics=kinesic.Camera(580, 580, 320, 240))
    """

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    size: Size | None = None
    is_inverse: bool = False

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(self.fx, self.fy) <= 0:
            raise KinesicError("intrinsics must be finite, with focal lengths above 0")
        if any(self.distortion[8:]):
            raise KinesicError("only the eight distortion terms k1-k6, p1 and p2 are supported")

    def __repr__(self) -> str:
        # Manifests compare this text, and those of version 1 have no `is_inverse` in it.
        shown = (item for item in vars(self).items() if item != ("is_inverse", False))
        return f"Camera({', '.join(f'{name}={value!r}' for name, value in shown)})"

    @property
    def matrix(self) -> np.ndarray:
        """The 3x3 camera matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def _terms(self) -> tuple[float, ...]:
        return (*self.distortion, *[0.0] * 8)[:8]

    def distorted(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the pixel at which the ray (x, y, 1) lands."""
        if any(self.distortion):
            x, y = self._unbent(x, y) if self.is_inverse else self._bent(x, y)
        return x * float(self.fx) + float(self.cx), y * float(self.fy) + float(self.cy)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Give the pixels (..., 2) of points (..., 3) in the camera's frame."""
        x, y, z = points[..., 0], points[..., 1], points[..., 2]
        return np.stack(self.distorted(x / z, y / z), axis=-1)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Give the points (n, 3) that pixels (n, 2) see at z = 1."""
        flat = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        x, y = flat[:, 0], flat[:, 1]
        if any(self.distortion) and len(pixels):
            x, y = self._bent(x, y) if self.is_inverse else self._unbent(x, y)
        return np.column_stack([x, y, np.ones(len(flat))])

    def _bent(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Brown and Conrady's polynomial, on the plane z = 1."""
        k1, k2, p1, p2, k3, k4, k5, k6 = self._terms
        r = x * x + y * y
        radial = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)))
        return (
            x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r + 2 * y * y),
        )

    def _unbent(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `_bent`, in the shape and precision of `x`."""
        # In pixels, since that is the unit of the stopping criterion.
        pixels = np.stack([x * self.fx + self.cx, y * self.fy + self.cy], axis=-1, dtype=float)
        flat = _undistort_points(
            pixels.reshape(-1, 1, 2),
            self.matrix,
            np.array(self._terms),
            R=None,
            P=None,
            criteria=_UNTIL_SETTLED,
        )
        flat = flat.reshape(pixels.shape).astype(np.result_type(x, np.float32))
        return flat[..., 0], flat[..., 1]
