"""Decoded frames as a player shows them: rotated, unsqueezed, deinterlaced and in RGB."""

import functools
import re
from fractions import Fraction
from typing import cast

import av
import numpy as np
from av.video.stream import VideoStream

from kinesic.core.hdr import MAX_CODE, ToneMap, tone_map_for
from kinesic.core.picture import Picture, Plane, YuvToRgb, letterbox
from kinesic.core.warp import Size, rescaling
from kinesic.io.containers import ONE_THREAD
from kinesic.io.exposure import Exposure

_PLANAR_YUV = re.compile(r"yuv(j?)a?4\d\dp(?:(\d+)le)?")
_DEEP_GREY = re.compile(r"gray(1\d|f32)|ya16")
_DEEP_COLOUR = re.compile(r"(rgb|bgr)a?(48|64)|gbra?p16|bayer_\w+16")
_FULL_RANGE = 2
_RED_AND_BLUE_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # BT.709, BT.2020
_BT601 = (0.299, 0.114)


class Display:
    """How a stream's frames are shown. Later frames are letterboxed to the first one's size."""

    def __init__(self, first: av.VideoFrame, stream: VideoStream) -> None:
        self.rotation = _display_rotation(first)
        self.first_size = first.width, first.height
        self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
        tone_map = tone_map_for(
            stream.codec_context.color_trc, stream.codec_context.color_primaries
        )
        self.tone_map = tone_map and tone_map.suited_to(_hdr_codes(first)[::4, ::4])
        deep = None if self.tone_map else _deep_pixels(first)
        self.exposure = None if deep is None else Exposure.of(deep)
        self.field = _earlier_field(first)
        width, height = self._upright_size(self.first_size)
        self.size: Size = round(width), round(height)
        self._affine = functools.cache(self._plane_affine)

    def picture(self, frame: av.VideoFrame) -> Picture:
        """Wrap a frame's planes without converting them. Only crops are converted, later."""
        stored = frame.width, frame.height
        planar = _PLANAR_YUV.fullmatch(frame.format.name)
        if planar is None:
            rgb = self._whole_rgb(frame)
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
        matrix = yuv_to_rgb(frame.colorspace, full_range, bits, MAX_CODE if self.tone_map else 255)
        return Picture(self.size, planes, YuvToRgb(matrix, self.tone_map))

    def _whole_rgb(self, frame: av.VideoFrame) -> np.ndarray:
        if self.exposure and (deep := _deep_pixels(frame)) is not None:
            return self.exposure.rgb(deep)
        return rgb_of(frame, self.tone_map)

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


def rgb_of(frame: av.VideoFrame, tone_map: ToneMap | None) -> np.ndarray:
    """A whole frame as RGB bytes, as it is stored."""
    return _converted(frame, "rgb24") if tone_map is None else tone_map(_hdr_codes(frame))


def _hdr_codes(frame: av.VideoFrame) -> np.ndarray:
    return _converted(frame, "rgb48le") // (2**16 // (MAX_CODE + 1))


def _converted(frame: av.VideoFrame, pixel_format: str) -> np.ndarray:
    return frame.to_ndarray(format=pixel_format, src_color_range=frame.color_range, **ONE_THREAD)


def _deep_pixels(frame: av.VideoFrame) -> np.ndarray | None:
    """16-bit grey or RGB values, for the formats whose top bits may be unused."""
    if _DEEP_GREY.match(frame.format.name):
        return frame.to_ndarray(format="gray16le", **ONE_THREAD)
    return _converted(frame, "rgb48le") if _DEEP_COLOUR.match(frame.format.name) else None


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
def yuv_to_rgb(colourspace: int, full_range: bool, bits: int, top: int) -> np.ndarray:
    """The affine map (3, 4) from stored YUV values to RGB from 0 to `top`."""
    red, blue = _RED_AND_BLUE_WEIGHTS.get(colourspace, _BT601)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.stack(
        [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    )
    unit = 2 ** (bits - 8)
    levels = np.array([255, 255, 255] if full_range else [219, 224, 224]) * unit
    matrix = np.linalg.inv(to_yuv) * top / levels
    return np.column_stack([matrix, -matrix @ [0 if full_range else 16, 128, 128] * unit])
