"""Decoded frames as a player shows them: rotated, unsqueezed, deinterlaced and in RGB."""

import functools
import re
from fractions import Fraction
from typing import cast

import av
import numpy as np

from kinesic.core.picture import Picture, Plane, letterbox
from kinesic.core.warp import Size, rescaling

_PLANAR_YUV = re.compile(r"yuv(j?)a?4\d\dp(?:(\d+)le)?")
_FULL_RANGE = 2
_RED_AND_BLUE_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # BT.709, BT.2020
_BT601 = (0.299, 0.114)


class Display:
    """How a stream's frames are shown. Later frames are letterboxed to the first one's size."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None) -> None:
        self.rotation = _display_rotation(first)
        self.first_size = first.width, first.height
        self.pixel_aspect = float(pixel_aspect or 1)
        self.field = _earlier_field(first)
        width, height = self._upright_size(self.first_size)
        self.size: Size = round(width), round(height)
        self._affine = functools.cache(self._plane_affine)

    def picture(self, frame: av.VideoFrame) -> Picture:
        """Wrap a frame's planes without converting them. Only crops are converted, later."""
        stored = frame.width, frame.height
        planar = _PLANAR_YUV.fullmatch(frame.format.name)
        if planar is None:
            rgb = frame.to_ndarray(format="rgb24", threads=1)
            return Picture(self.size, [self._plane(rgb, stored, 0, frame.interlaced_frame)])
        bits = int(planar[2] or 8)
        full_range = bool(planar[1]) or frame.color_range == _FULL_RANGE
        blacks = (0 if full_range else 16 << bits - 8, 1 << bits - 1, 1 << bits - 1)
        planes = []
        for plane, black in zip(frame.planes, blacks, strict=False):
            rows = np.frombuffer(cast(bytes, plane), "u1" if bits == 8 else "<u2").reshape(
                plane.height, -1
            )
            planes.append(
                self._plane(rows[:, : plane.width], stored, black, frame.interlaced_frame)
            )
        return Picture(self.size, planes, _yuv_to_rgb(frame.colorspace, full_range, bits))

    def _plane(self, pixels: np.ndarray, stored: Size, black: int, interlaced: bool) -> Plane:
        affine = self._affine(stored, pixels.shape[1::-1], interlaced)
        # Use only the first field: the second is later, and would add combing to motion.
        return Plane(pixels[self.field :: 2] if interlaced else pixels, affine, black)

    def _upright_size(self, stored: Size) -> tuple[float, float]:
        width = float(stored[0])
        first_aspect = self.first_size[0] / self.first_size[1]
        if self.pixel_aspect != 1:
            # A broadcast may change its stored size midway, but keeps its display aspect ratio.
            width = round(stored[1] * first_aspect * self.pixel_aspect)
        across, down = np.abs(self.rotation) @ (width, stored[1])
        return across, down

    def _plane_affine(self, stored: Size, plane: Size, interlaced: bool) -> np.ndarray:
        """The affine map (3, 3) from displayed pixels to those of one stored plane."""
        upright = np.array(self._upright_size(stored))
        unrotated = np.abs(self.rotation).T @ upright
        unrotate = np.eye(3)
        unrotate[:2, :2] = self.rotation.T
        unrotate[:2, 2] = (unrotated - 1) / 2 - self.rotation.T @ ((upright - 1) / 2)
        subsampling = np.round(np.divide(stored, plane))
        affine = rescaling(*(stored / unrotated / subsampling)) @ unrotate
        affine = affine @ letterbox(self.size, tuple(upright))
        if interlaced:
            affine = np.array([[1, 0, 0], [0, 0.5, -self.field / 2], [0, 0, 1]]) @ affine
        return affine


def _earlier_field(frame: av.VideoFrame) -> int:
    """0 if the top field is first. Containers are often wrong, and PyAV hides the frame's flag."""
    if not frame.interlaced_frame or frame.height % 2:
        return 0
    graph = av.filter.Graph()
    source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("separatefields"), graph.add("buffersink")).configure()
    graph.push(frame)
    # The filter copies nothing, so the field starts at the frame's first row or at its second.
    return int(graph.pull().planes[0].buffer_ptr != frame.planes[0].buffer_ptr)


def _display_rotation(frame: av.VideoFrame) -> np.ndarray:
    """The quarter turns and mirroring (2, 2) from stored directions to displayed ones."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return np.eye(2)
    matrix = np.frombuffer(bytes(stored), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    is_upright = abs(matrix[0, 0]) >= abs(matrix[0, 1])
    rotation = np.sign(matrix) * (np.eye(2) if is_upright else 1 - np.eye(2))
    return rotation if np.count_nonzero(rotation) == 2 else np.eye(2)


@functools.cache
def _yuv_to_rgb(colourspace: int, full_range: bool, bits: int) -> np.ndarray:
    """The affine map (3, 4) from stored YUV values to RGB bytes."""
    red, blue = _RED_AND_BLUE_WEIGHTS.get(colourspace, _BT601)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.stack(
        [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    )
    unit = 2 ** (bits - 8)
    levels = np.array([255, 255, 255] if full_range else [219, 224, 224]) * unit
    matrix = np.linalg.inv(to_yuv) * 255 / levels
    return np.column_stack([matrix, -matrix @ [0 if full_range else 16, 128, 128] * unit])
