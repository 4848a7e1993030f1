"""Depth in a video container: Azure Kinect's .mkv, and any 16-bit grey stream such as FFV1."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Fault, Frame, Recording, Span
from kinesic.io.chunked_decoder import ChunkedDecoder
from kinesic.io.containers import local_url, open_container, video_streams
from kinesic.io.depth.calibration import Calibration, not_depth
from kinesic.io.depth.infrared import infrared_error
from kinesic.io.depth.intrinsics import camera_in_folder
from kinesic.io.streams import names_infrared, pixel_format_of, title_of

_KINECT_MODES = {
    # The side of the sensor after binning, and the corner of the part that is read out.
    "NFOV_UNBINNED": (1024, (192, 180)),
    "NFOV_2X2BINNED": (512, (96, 90)),
    "WFOV_UNBINNED": (1024, (0, 0)),
    "WFOV_2X2BINNED": (512, (0, 0)),
}
_DEPTH_FORMATS = ("gray16", "grayf32")
_KINECT_CALIBRATION = re.compile(rb'"CalibrationInformation"\s*:\s*')
_MAX_HEADER_BYTES = 1 << 22


class DepthVideo(Recording[DepthImage]):
    """The depth stream of a video file."""

    def __init__(self, path: Path, calibration: Calibration) -> None:
        with open_container(path) as container:
            stream = _depth_stream(container, path)
            self.decoder = ChunkedDecoder(path, stream.index)
            camera = calibration.camera or _kinect_camera(stream, path)
            self._is_kinect = "K4A_DEPTH_MODE" in stream.metadata
            self._offset = float(container.metadata.get("K4A_START_OFFSET_NS", 0)) / 1e9
        camera = camera or camera_in_folder(path.absolute().parent)
        self.calibration = calibration.with_defaults(camera, 1.0 if self._is_kinect else None)
        first = self.decoder.first_frame
        super().__init__(path, (first.width, first.height), self.decoder.times, self.decoder.faults)
        self._image(first)

    def chunks(self, span: Span) -> list[range]:
        return self.decoder.chunks(span)

    def times_in(self, chunk: range) -> np.ndarray:
        return self.decoder.times_in(chunk)

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[DepthImage]]:
        reported = len(faults)
        for time, frame in itertools.chain(self.decoder.frames(chunk, faults), [(np.nan, None)]):
            # Drop damaged frames: the decoder's error concealment would invent distances.
            lost = dict.fromkeys(fault.time for fault in faults[reported:])
            reported = len(faults)
            yield from (Frame(lost_time, None) for lost_time in lost)
            if frame is not None and time not in lost:
                yield Frame(time, self._image(frame))

    def _image(self, frame: av.VideoFrame) -> DepthImage:
        if not frame.format.name.startswith(_DEPTH_FORMATS):
            raise not_depth(self.path)
        if (frame.width, frame.height) != self.size:
            raise KinesicError(f"{self.path} changes its frame size, which its intrinsics cannot")
        return self.calibration.image(frame.to_ndarray(), self.path)

    @property
    def clock(self) -> float | None:
        return self.decoder.origin + self._offset if self._is_kinect else None

    @property
    def media_offset(self) -> float:
        return self.decoder.media_offset

    def close(self) -> None:
        self.decoder.close()


def has_depth(path: Path) -> bool:
    """Whether a video file has a 16-bit or float grey stream that is not titled infrared."""
    with open_container(path) as container:
        return any(not names_infrared(title_of(s)) for s in _deep_grey_streams(container, path))


def first_depth_values(path: Path) -> np.ndarray:
    """The stored values of the depth stream's first frame, or none if it cannot be read."""
    with open_container(path) as container, suppress(av.FFmpegError):
        for frame in container.decode(_depth_stream(container, path)):
            if frame.format.name.startswith(_DEPTH_FORMATS):
                return frame.to_ndarray()
            break
    return np.zeros((0, 0))


def _deep_grey_streams(container: InputContainer, path: Path) -> list[VideoStream]:
    streams = video_streams(container, path)
    return [stream for stream in streams if pixel_format_of(stream).startswith(_DEPTH_FORMATS)]


def _depth_stream(container: InputContainer, path: Path) -> VideoStream:
    """Infrared has the same pixel format as depth, so the title decides."""
    for stream in video_streams(container, path):
        if title_of(stream).upper() == "DEPTH":
            return stream
    if not (streams := _deep_grey_streams(container, path)):
        raise not_depth(path)
    candidates = [stream for stream in streams if not names_infrared(title_of(stream))]
    if not candidates:
        raise infrared_error(path)
    if len(candidates) > 1:
        raise KinesicError(f"{path} has several 16-bit streams, and none is titled DEPTH")
    return candidates[0]


def _kinect_camera(stream: VideoStream, path: Path) -> Camera | None:
    mode = _KINECT_MODES.get(stream.metadata.get("K4A_DEPTH_MODE", ""))
    if mode is None:
        return None
    # The calibration is a JSON attachment in the file's header. PyAV 15 cannot read attachments.
    with path.open("rb") as file:
        header = file.read(_MAX_HEADER_BYTES)
    if (found := _KINECT_CALIBRATION.search(header)) is None:
        return None
    try:
        calibration, _ = json.JSONDecoder().raw_decode(header[found.end() :].decode("latin-1"))
        cameras = calibration["Cameras"]
        depth = next(camera for camera in cameras if camera["Purpose"].endswith("Depth"))
        parameters = depth["Intrinsics"]["ModelParameters"]
        cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1 = parameters
        side, (left, top) = mode
        centre = cx * side - left - 0.5, cy * side - top - 0.5
        terms = (k1, k2, p1, p2, k3, k4, k5, k6)
        return Camera(fx * side, fy * side, *centre, terms, (stream.width, stream.height))
    except (ValueError, KeyError, TypeError, StopIteration) as error:
        raise KinesicError(
            f"the calibration inside {path} is damaged: pass --intrinsics"
        ) from error


def write_depth_video(path: Path, frames: Iterable[tuple[float, np.ndarray]]) -> None:
    """Write lossless FFV1 key frames, from pairs of seconds and (height, width) uint16."""
    with av.open(local_url(path), "w") as container:
        stream = container.add_stream("ffv1", 30, {"g": "1", "level": "3", "slicecrc": "1"})
        stream.pix_fmt, stream.codec_context.time_base = "gray16le", Fraction(1, 1000)
        for number, (time, depth) in enumerate(frames):
            if number == 0:
                stream.height, stream.width = depth.shape
            frame = av.VideoFrame.from_ndarray(depth, "gray16le")
            frame.pts = round(time * 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
