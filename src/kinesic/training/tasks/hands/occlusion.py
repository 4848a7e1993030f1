"""Changing what lies around and before a hand whose points are known."""

import math

import cv2
import numpy as np

from kinesic.core.hand import BASE, CHAINS, KNUCKLES
from kinesic.core.warp import Size

_PALM = [BASE, CHAINS[0, 1], CHAINS[0, 2], *KNUCKLES]
_SUBPIXEL_BITS = 3


def outline_of(xy: np.ndarray, size: Size) -> np.ndarray:
    """A soft mask of a hand and the start of its forearm, drawn from all of its points."""
    palm = np.linalg.norm(xy[KNUCKLES] - xy[BASE], axis=1).max()
    finger = max(0.25 * palm, 0.33 * math.dist(xy[KNUCKLES[0]], xy[KNUCKLES[-1]]), 2)
    forearm = xy[BASE] + 2.5 * (xy[BASE] - xy[KNUCKLES].mean(axis=0))
    points = (np.vstack([xy, forearm]) * 2**_SUBPIXEL_BITS).astype(np.int32)
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(points[_PALM]), (255,), shift=_SUBPIXEL_BITS)
    cv2.polylines(mask, list(points[CHAINS]), False, (255,), round(finger), shift=_SUBPIXEL_BITS)
    arm = [points[[BASE, -1]]]
    cv2.polylines(mask, arm, False, (255,), round(2.3 * finger), shift=_SUBPIXEL_BITS)
    return cv2.blur(mask, (3, 3))


def skin_colour(pixels: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """The mean colour at a hand's points."""
    x, y = xy.clip(0, len(pixels) - 1).astype(int).T
    return pixels[y, x].mean(axis=0) + 1


def skin_mask(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """A soft mask of all that has about this hue, so that its shape gives no point away."""
    # The difference from the colour at the same brightness, around mid-grey.
    away = np.eye(3) - np.outer(colour / colour.sum(), np.ones(3))
    offset = cv2.transform(pixels, np.column_stack([8 * away, np.full(3, 128)]))
    distance = cv2.transform(cv2.absdiff(offset, np.full_like(offset, 128)), np.full((1, 3), 1 / 3))
    return cv2.blur(cv2.addWeighted(distance, -3.5, distance, 0, 400), (3, 3))


def object_mask(rng: np.random.Generator, xy: np.ndarray, extent: float, size: Size) -> np.ndarray:
    """Something that a hand might hold: a bar, a box or an ellipse over one of its points."""
    centre = xy[rng.integers(len(xy))] + rng.normal(0, 0.15 * extent, 2)
    sides = extent * rng.uniform(0.1, 0.45), extent * rng.uniform(0.3, 1.6)
    box, mask = (centre.tolist(), sides, rng.uniform(0, 180)), np.zeros(size[::-1], np.uint8)
    if rng.random() < 0.4:
        cv2.ellipse(mask, box, (255,), -1)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (255,))
    return cv2.blur(mask, (2, 2))


def half_plane(normal: np.ndarray, offset: float, size: Size) -> np.ndarray:
    """The mask of the pixels whose dot product with the unit `normal` is over `offset`."""
    along, far = np.array([-normal[1], normal[0]]), 8 * max(size)
    corners = offset * normal + far * np.array([-along, along, along + normal, normal - along])
    return cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), corners.astype(np.int32), (255,))
