"""The input of Hu's networks: a whole frame of BIWI's camera, squeezed into a square.

They answer in that camera's millimetres, so any other is first resampled to its lens.
"""

import functools

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.io.depth.colour import colours_beside

BIWI_CAMERA = Camera(575.816, 575.816, 320, 240, size=(640, 480))
DEPTH_STEP = 8.0
"""Millimetres for each step of a byte. What lies beyond the last counts as no reading."""


@functools.cache
def frame_rays(pixels: int) -> np.ndarray:
    """What each pixel of the square sees at z = 1, as (pixels, pixels, 3)."""
    centres = (np.indices((pixels, pixels)).T + 0.5) / pixels * BIWI_CAMERA.size - 0.5
    return BIWI_CAMERA.rays(centres.reshape(-1, 2)).reshape(pixels, pixels, 3).astype(np.float32)


def whole_frame(image: DepthImage, pixels: int, colour: bool) -> np.ndarray:
    """Bytes of depth, followed by red, green and blue if `colour`."""
    rays = frame_rays(pixels)
    u, v = image.camera.distorted(rays[..., 0], rays[..., 1])
    depth = cv2.remap(image.values, u, v, cv2.INTER_NEAREST)[..., None] * np.float32(image.unit)
    depth[depth > 255 * DEPTH_STEP] = 0
    level = np.round(depth / DEPTH_STEP).astype(np.uint8)
    return np.dstack([level, colours_beside(image.file, rays * depth)]) if colour else level
