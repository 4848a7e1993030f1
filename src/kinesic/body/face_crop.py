"""The crop of Pfister et al. (2014): a face box, times a factor. Training and tracking share it.

A face is x, y and side in pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.body.find import PersonFinder
from kinesic.body.video_input import VideoInput
from kinesic.core.picture import Picture
from kinesic.core.warp import Size, sample, view_around
from kinesic.tracking.estimator import box_change

BOX_PIXELS, CROP_PIXELS = 256, 248
"""The paper scales the box to the first, and cuts a square of the second out of it."""
MARGIN = (BOX_PIXELS - CROP_PIXELS) // 2
_FACE_SIDE_WIDTHS, _FACE_ABOVE_NECK_WIDTHS = 0.5, 0.65


def face_near(finder: PersonFinder, picture: Picture, box: np.ndarray) -> np.ndarray:
    """The face that the finder sees for the person in `box`, or else where it should be."""
    found = finder(picture).boxes
    if len(found) and (change := box_change(found, box)).min() < 0.45:
        box = found[change.argmin()]
    x, y, width = box.tolist()
    return np.array([x, y - _FACE_ABOVE_NECK_WIDTHS * width, _FACE_SIDE_WIDTHS * width])


@dataclass(frozen=True)
class FaceCrop:
    pixels: int
    factor: float
    drop: float
    """How far the centre lies below the face's, in face sides."""

    @classmethod
    def holding(cls, pixels: int, faces: np.ndarray, xy: np.ndarray) -> "FaceCrop":
        """The smallest one that keeps all these poses whole under any shift."""
        relative = (xy - faces[:, None, :2]) / faces[:, None, 2:]
        top, bottom = np.nanmin(relative[..., 1]), np.nanmax(relative[..., 1])
        reach = max(2 * np.nanmax(np.abs(relative[..., 0])), bottom - top)
        return cls(
            pixels, float(reach * BOX_PIXELS / (CROP_PIXELS - 2 * MARGIN)), float(top + bottom) / 2
        )

    @property
    def size(self) -> Size:
        return self.pixels, self.pixels

    def view(
        self, face: np.ndarray, shift: Sequence[float] = (0, 0), flip: bool = False
    ) -> np.ndarray:
        """`shift` is in pixels of the whole box, up to `MARGIN` each way."""
        x, y, side = face.tolist()
        step = side * self.factor / BOX_PIXELS
        centre = x + shift[0] * step, y + self.drop * side + shift[1] * step
        return view_around(centre, step * CROP_PIXELS / self.pixels, self.size, flip=flip)

    def cut(
        self,
        affine: np.ndarray,
        video: VideoInput,
        frames: Sequence[Picture],
        mean: Picture | None,
        masks: Sequence[np.ndarray],
    ) -> np.ndarray:
        """The network's input. Outside its mask, if it has one, a frame becomes zero."""
        crops = [frame.crop(affine, self.size) for frame in frames]
        usual = None if mean is None else mean.crop(affine, self.size)
        for at, mask in enumerate(masks):
            zero = np.zeros_like(crops[at]) if usual is None else usual.copy()
            crops[at] = cv2.copyTo(crops[at], sample(mask, affine, self.size) >> 7, zero)
        return video.stacked(crops, usual)
