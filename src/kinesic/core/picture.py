"""A colour picture as a player shows it, cropped straight from the planes that store it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.warp import Size, sample, view_around

THUMBNAIL_SIZE = (64, 36)
_SAME = np.eye(3)


@dataclass(frozen=True)
class Plane:
    pixels: np.ndarray
    view: np.ndarray
    """From shown pixels to this plane's."""
    black: int = 0


@dataclass(frozen=True)
class Picture:
    size: Size
    planes: Sequence[Plane]
    to_rgb: np.ndarray | None = None
    """A 3x4 matrix for Y, U and V planes; None for one plane of RGB."""

    @classmethod
    def from_rgb(cls, rgb: np.ndarray) -> "Picture":
        return cls((rgb.shape[1], rgb.shape[0]), [Plane(rgb, _SAME)])

    def crop(self, view: np.ndarray, size: Size) -> np.ndarray:
        """A view as RGB bytes, black outside the picture."""
        layers = [sample(p.pixels, p.view @ view, size, p.black) for p in self.planes]
        if self.to_rgb is None:
            return layers[0]
        rgb = cv2.transform(cv2.merge(layers), self.to_rgb)
        return rgb if rgb.dtype == np.uint8 else cv2.convertScaleAbs(rgb)

    def rgb(self) -> np.ndarray:
        return self.crop(_SAME, self.size)

    def thumbnail(self) -> np.ndarray:
        small = cv2.resize(self.planes[0].pixels, THUMBNAIL_SIZE)
        if self.to_rgb is None:
            return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        return cv2.convertScaleAbs(small, alpha=self.to_rgb[0, 0])


def letterbox(shown: Size, own: tuple[float, float]) -> np.ndarray:
    """The view that shows a picture of size `own` whole and centred in a frame of `shown`."""
    step = max(own[0] / shown[0], own[1] / shown[1])
    return view_around((np.array(own) - 1) / 2, step, shown)
