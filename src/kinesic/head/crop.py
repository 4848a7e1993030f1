"""What the two head networks read. Training and tracking share it."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.warp import Size

HEAD_SIZE = 200.0
"""Millimetres: a head's box is as large as this looks at its distance."""
_NO_READING = 255


@dataclass(frozen=True)
class HeadCrop:
    """A square of fixed metric size, as a camera turned towards the head would see it.

    Channel 0 is depth from the centre in millimetres, plus 128. Channel 1 is how much of the
    pixel has a reading. What lies far behind counts as no reading, so backgrounds do not matter.
    """

    pixels: int = 64
    span: float = 256.0

    def cut(self, image: DepthImage, centre: np.ndarray, crop_frame: np.ndarray) -> np.ndarray:
        """`crop_frame` takes the crop's axes to the camera's, with its z axis towards `centre`."""
        distance = float(np.linalg.norm(centre))
        along = _positions(2 * self.pixels) * np.float32(self.span / distance)
        x, y, z = (a * along + (b * along + c)[:, None] for a, b, c in crop_frame.tolist())
        nearness = 1 / np.maximum(z, 1e-3)
        u, v = image.camera.distorted(x * nearness, y * nearness)
        depth = cv2.remap(image.values, u, v, cv2.INTER_NEAREST) * nearness
        level = np.clip(depth * image.unit + (128.5 - distance), 0, _NO_READING).astype(np.uint8)
        level[depth == 0] = _NO_READING
        both = cv2.merge(
            [level, cv2.threshold(level, _NO_READING - 1, 255, cv2.THRESH_BINARY_INV)[1]]
        )
        return cv2.resize(both, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@functools.cache
def _positions(count: int) -> np.ndarray:
    return ((np.arange(count) + 0.5) / count - 0.5).astype(np.float32)


def finder_input(depth: np.ndarray, focal: float, size: Size) -> np.ndarray:
    """Nearness, and slope across and down, of millimetres seen at `focal`, padded to `size`."""
    depth = np.pad(depth, ((0, size[1] - depth.shape[0]), (0, size[0] - depth.shape[1])))
    far = np.float32(9000)
    log_depth = np.log(np.where(depth > 0, np.minimum(depth, far), far))
    channels = [(np.log(far) - log_depth) * 70]
    for across in (1, 0):
        slope = cv2.Sobel(log_depth, cv2.CV_32F, across, 1 - across, ksize=1, scale=focal / 2)
        channels.append(128 + 127 * slope / (1.2 + np.abs(slope)))
    return np.clip(cv2.merge(channels), 0, 255).astype(np.uint8)
