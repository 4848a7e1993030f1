"""A frame for the encoder, whose planes can be drawn on without converting it to RGB and back."""

import functools
from typing import Self, cast

import av
import cv2
import numpy as np

from kinesic.core.picture import Picture, Plane, YuvToRgb
from kinesic.core.recording import Image
from kinesic.core.warp import Size, rescaling, sample
from kinesic.io.containers import ONE_THREAD
from kinesic.io.video_picture import yuv_to_rgb

BT709, BT601 = 1, 6
"""FFmpeg's numbers for the matrices between RGB and YUV."""
_SCALER_NAMES = {BT709: "ITU709", BT601: None}
PLANE_STEPS = (1, 2, 2)
"""How many pixels each sample of Y, U and V spans."""


class YuvFrame:
    """8-bit 4:2:0 in the limited range, which every player takes. Its sides are made even."""

    def __init__(self, frame: av.VideoFrame, colourspace: int) -> None:
        self.frame, self.colourspace = frame, colourspace
        self.planes = [
            np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
            for plane in frame.planes
        ]

    @classmethod
    def filled(cls, size: Size, rgb: tuple[int, int, int]) -> Self:
        new = cls(av.VideoFrame(*even(size), "yuv420p"), BT601)
        for plane, value in zip(new.planes, new.values_of(rgb), strict=True):
            plane[:] = value
        return new

    @classmethod
    def from_rgb(cls, rgb: np.ndarray, colourspace: int = BT601) -> Self:
        height, width = rgb.shape[:2]
        if width % 2 or height % 2:
            rgb = np.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
        matrix = _SCALER_NAMES[colourspace]
        frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, **ONE_THREAD)
        return cls(frame, colourspace)

    @classmethod
    def from_image(cls, image: Image, colourspace: int | None = None) -> Self:
        """A copy, since a decoder predicts later frames from the planes that it gave out.

        Args:
            image: Its planes are copied if they are YUV. Anything else goes by way of RGB.
            colourspace: The one that the copy must have. By default, whichever is quickest.
        """
        own = _colourspace_of(image) if isinstance(image, Picture) else None
        if not isinstance(image, Picture) or own is None or colourspace not in (None, own):
            return cls.from_rgb(image.rgb(), colourspace or BT601)
        new = cls(av.VideoFrame(*even(image.size), "yuv420p"), own)
        assert image.to_rgb is not None
        gains = np.diag(_change_to(own, image.to_rgb))
        blacks = new.values_of((0, 0, 0))
        for source, target, step, gain, black in zip(
            image.planes, new.planes, PLANE_STEPS, gains.tolist(), blacks, strict=True
        ):
            pixels = _as_shown(source, step, target.shape[1::-1])
            if abs(gain - 1) < 1e-6:
                target[:] = pixels
            else:
                cv2.convertScaleAbs(pixels, target, gain, black - gain * source.black)
        return new

    def rgb(self) -> np.ndarray:
        size = self.frame.width, self.frame.height
        yuv = cv2.merge([cv2.resize(plane, size) for plane in self.planes])
        return cv2.transform(yuv, yuv_to_rgb(self.colourspace, False, 8, 255))

    def values_of(self, rgb: tuple[int, int, int]) -> list[int]:
        """A colour's value in each plane."""
        return _yuv_of(rgb, self.colourspace)


def even(size: Size) -> Size:
    return size[0] + size[0] % 2, size[1] + size[1] % 2


@functools.cache
def _yuv_of(rgb: tuple[int, int, int], colourspace: int) -> list[int]:
    to_rgb = yuv_to_rgb(colourspace, False, 8, 255)
    return np.linalg.solve(to_rgb[:, :3], rgb - to_rgb[:, 3]).round().astype(int).tolist()


def _change_to(colourspace: int, source: YuvToRgb) -> np.ndarray:
    """The matrix (3, 3) from a source's Y, U and V to ours, both counted from black."""
    return np.linalg.solve(yuv_to_rgb(colourspace, False, 8, 255)[:, :3], source.matrix[:, :3])


def _colourspace_of(picture: Picture) -> int | None:
    """That whose planes differ from the picture's only in their range and depth, if any does."""
    if picture.to_rgb is None or picture.to_rgb.tone_map is not None:
        return None
    for colourspace in (BT709, BT601):
        change = _change_to(colourspace, picture.to_rgb)
        if np.abs(change - np.diag(np.diag(change))).max() < 1e-9:
            return colourspace
    return None


def _as_shown(plane: Plane, step: int, size: Size) -> np.ndarray:
    """A plane upright and unsqueezed, with a sample for each `step` pixels."""
    view, pixels = plane.view @ rescaling(step, step), plane.pixels
    if pixels.shape[1::-1] == size and np.abs(view - np.eye(3)).max() < 1e-6:
        return pixels
    return sample(pixels, view, size, plane.black)
