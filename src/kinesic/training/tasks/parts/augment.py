"""Cutting crops of hands and faces as a tracker would, and spoiling them as footage does."""

import math

import cv2
import numpy as np

from kinesic.core.brighten import brightened
from kinesic.core.warp import Size, transform_points
from kinesic.parts.landmarks import Framing
from kinesic.synth.photo import degraded, recoloured


def jittered(
    rng: np.random.Generator, framing: Framing, shift: float, scale: float, turn: float
) -> Framing:
    """The standard deviations are in sizes, as a log ratio, and in radians."""
    x, y, log_scale, angle = rng.normal(0, (shift, shift, scale, turn)).tolist()
    return Framing(
        framing.x + x * framing.size,
        framing.y + y * framing.size,
        framing.size * math.exp(log_scale),
        framing.angle + angle,
        framing.flip,
    )


def cut(pixels: np.ndarray, view: np.ndarray, size: Size, reflect: bool = True) -> np.ndarray:
    """A patch is reflected at its edges, where black would give its subject's place away."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REFLECT if reflect else cv2.BORDER_CONSTANT
    return cv2.warpAffine(pixels, view[:2], size, flags=flags, borderMode=border)


def in_crop(points: np.ndarray, view: np.ndarray) -> np.ndarray:
    """(points, 3) from the picture's pixels to those of a crop with this affine."""
    moved = points / math.hypot(view[0, 0], view[1, 0])
    moved[:, :2] = transform_points(np.linalg.inv(view), points[:, :2])
    return moved.astype(np.float32)


def shrunk(pixels: np.ndarray, zoom: float) -> np.ndarray:
    """As if it had been filmed that much smaller."""
    small = cv2.resize(cv2.blur(pixels, (round(0.35 / zoom) * 2 + 1,) * 2), None, fx=zoom, fy=zoom)
    return cv2.resize(small, pixels.shape[1::-1])


def spoilt(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Other light and colour, and sometimes a far smaller or sharper picture."""
    pixels, kind = recoloured(rng, pixels), rng.random()
    if kind < 0.12:
        pixels = shrunk(pixels, 0.1 * 4 ** rng.random())
    elif kind < 0.27:
        amount = rng.uniform(0.3, 1.5)
        pixels = cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0)
    elif kind < 0.75:
        pixels = degraded(rng, pixels)
    return brightened(pixels[None])[0]
