"""A colour picture as a player shows it, cropped straight from the planes that store it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.hdr import ToneMap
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
class YuvToRgb:
    matrix: np.ndarray
    """(3, 4): from stored values to RGB bytes, or to the codes that `tone_map` takes."""
    tone_map: ToneMap | None = None

    def rgb(self, yuv: np.ndarray) -> np.ndarray:
        if self.tone_map is not None:
            return self.tone_map(cv2.transform(yuv.astype(np.uint16, copy=False), self.matrix))
        rgb = cv2.transform(yuv, self.matrix)
        return rgb if rgb.dtype == np.uint8 else cv2.convertScaleAbs(rgb)

    def grey(self, luma: np.ndarray) -> np.ndarray:
        if self.tone_map is None:
            return cv2.convertScaleAbs(luma, alpha=self.matrix[0, 0])
        black = np.linalg.solve(self.matrix[:, :3], -self.matrix[:, 3]).round()
        yuv = np.dstack([luma, np.full_like(luma, black[1]), np.full_like(luma, black[2])])
        return cv2.cvtColor(self.rgb(yuv), cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True)
class Picture:
    size: Size
    planes: Sequence[Plane]
    to_rgb: YuvToRgb | None = None
    """For Y, U and V planes; None for one plane of RGB."""

    @classmethod
    def from_rgb(cls, rgb: np.ndarray) -> "Picture":
        return cls((rgb.shape[1], rgb.shape[0]), [Plane(rgb, _SAME)])

    def crop(self, view: np.ndarray, size: Size) -> np.ndarray:
        """A view as RGB bytes, black outside the picture."""
        layers = [sample(p.pixels, p.view @ view, size, p.black) for p in self.planes]
        return layers[0] if self.to_rgb is None else self.to_rgb.rgb(cv2.merge(layers))

    def rgb(self) -> np.ndarray:
        return self.crop(_SAME, self.size)

    def thumbnail(self, size: Size = THUMBNAIL_SIZE) -> np.ndarray:
        small = cv2.resize(self.planes[0].pixels, size)
        if self.to_rgb is None:
            return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        return self.to_rgb.grey(small)


def letterbox(shown: Size, own: tuple[float, float]) -> np.ndarray:
    """The view that shows a picture of size `own` whole and centred in a frame of `shown`."""
    step = max(own[0] / shown[0], own[1] / shown[1])
    return view_around((np.array(own) - 1) / 2, step, shown)
