"""One frame of a depth camera."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.picture import THUMBNAIL_SIZE
from kinesic.core.warp import Size

_NEAREST_SHOWN_MM, _FARTHEST_SHOWN_MM = 350.0, 4500.0


@dataclass(frozen=True)
class DepthImage:
    values: np.ndarray
    """z as uint16 or float32, with 0 for no reading."""
    camera: Camera
    unit: float = 1.0
    """Millimetres for each step of `values`."""
    unit_is_assumed: bool = False
    """True if neither the recording nor the user said what it is."""
    file: Path | None = None
    """Its own, if it has one, beside which a colour picture may lie."""

    @property
    def size(self) -> Size:
        return self.values.shape[1], self.values.shape[0]

    def millimetres(self, size: Size | None = None) -> np.ndarray:
        """At another size, readings are picked and never mixed."""
        values = self.values
        if size is not None:
            values = cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return values * np.float32(self.unit)

    def rgb(self) -> np.ndarray:
        """For showing: warm is near, and shading brings out the relief of a face."""
        depth, near, far = self.millimetres(), _NEAREST_SHOWN_MM, _FARTHEST_SHOWN_MM
        log_depth = np.log(depth.clip(near, far) / near)
        level = 255 - cv2.convertScaleAbs(log_depth, alpha=215 / np.log(far / near))
        colour = cv2.applyColorMap(level, cv2.COLORMAP_MAGMA)[..., ::-1]
        seen = (depth > 0).astype(np.float32)
        sigma = max(self.camera.fx / 450, 0.6)
        smooth = cv2.GaussianBlur(log_depth * seen, (0, 0), sigma)
        smooth /= cv2.GaussianBlur(seen, (0, 0), sigma) + 1e-6
        slope = np.hypot(*np.gradient(smooth)) * self.camera.fx
        shade = seen * (0.3 + 0.7 / np.sqrt(1 + slope**2))
        return (colour * shade[..., None]).astype(np.uint8)

    def thumbnail(self, size: Size = THUMBNAIL_SIZE) -> np.ndarray:
        nearness = 1.2e5 / np.maximum(self.millimetres(size), 1)
        return np.where(nearness < 1e5, np.minimum(nearness, 255), 0).astype(np.uint8)
