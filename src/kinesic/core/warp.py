"""The one crop function of training and tracking. Pixel centres lie at integers.

An `affine` is a 3x3 matrix that takes a pixel of the crop to its position in the source.
"""

import functools
import math

import cv2
import numpy as np

Size = tuple[int, int]
"""Width and height."""


def view_around(
    centre: tuple[float, float] | np.ndarray,
    step: float,
    size: Size,
    angle: float = 0.0,
    flip: bool = False,
) -> np.ndarray:
    """The affine of a crop around `centre`, each of whose pixels is `step` source pixels wide."""
    cos, sin = step * math.cos(angle), step * math.sin(angle)
    across = -1.0 if flip else 1.0
    x, y = across * (size[0] - 1) / 2, (size[1] - 1) / 2
    return np.array(
        [
            [across * cos, -sin, centre[0] - cos * x + sin * y],
            [across * sin, cos, centre[1] - sin * x - cos * y],
            [0.0, 0.0, 1.0],
        ]
    )


def rescaling(x: float, y: float) -> np.ndarray:
    """The affine that stretches a picture by these factors, keeping its outer corner in place."""
    return np.array([[x, 0.0, (x - 1) / 2], [0.0, y, (y - 1) / 2], [0.0, 0.0, 1.0]])


def transform_points(affine: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply an affine to (..., 2)."""
    return points @ affine[:2, :2].T + affine[:2, 2]


def inside(points: np.ndarray, size: Size) -> np.ndarray:
    x, y = points[..., 0], points[..., 1]
    return (x >= -0.5) & (x <= size[0] - 0.5) & (y >= -0.5) & (y <= size[1] - 0.5)


def sample(source: np.ndarray, affine: np.ndarray, size: Size, fill: int | None = 0) -> np.ndarray:
    """Cut a crop out of `source`. What lies outside is `fill`, or tiles of it if that is None."""
    window, halvings, matrix = _plan(tuple(affine[:2].ravel().tolist()), size, source.shape[:2])
    source = source[window]
    for _ in range(halvings):
        source = cv2.resize(source, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.warpAffine(
        source,
        matrix,
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_WRAP if fill is None else cv2.BORDER_CONSTANT,
        borderValue=(fill or 0,) * 3,
    )


@functools.lru_cache(maxsize=64)
def _plan(
    affine: tuple[float, ...], size: Size, shape: tuple[int, int]
) -> tuple[tuple[slice, ...], int, np.ndarray]:
    """The part of the source to take, how often to halve it, and the affine into the result.

    Halving first keeps fine patterns from aliasing, and is the fastest way to shrink.
    """
    a, b, x, c, d, y = affine
    step = min(math.hypot(a, b), math.hypot(c, d))
    if step > 1.6:
        halvings = math.ceil(math.log2(step / 1.6))
        factor = 2**halvings
        left, right = _covered(x, a * size[0], b * size[1], shape[1], factor)
        top, bottom = _covered(y, c * size[0], d * size[1], shape[0], factor)
        if right > left and bottom > top:
            shift = (factor - 1) / 2
            matrix = np.array([[a, b, x - left - shift], [c, d, y - top - shift]]) / factor
            return np.s_[top:bottom, left:right], halvings, matrix
    return (), 0, np.array([affine[:3], affine[3:]])


def _covered(origin: float, across: float, down: float, limit: int, factor: int) -> tuple[int, int]:
    """The source range under a crop along one axis, in whole blocks of `factor` pixels."""
    low = origin + min(across, 0) + min(down, 0)
    high = origin + max(across, 0) + max(down, 0)
    first = max(int(low // factor) - 1, 0)
    last = min(int(high // factor) + 2, limit // factor)
    return first * factor, last * factor
