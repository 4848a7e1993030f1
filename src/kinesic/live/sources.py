"""Webcams, RealSense cameras, streams, and recordings played at their own pace."""

import re
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

import av
import cv2
import numpy as np

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.picture import Picture
from kinesic.core.recording import check_frame_size
from kinesic.head.estimators import open_head_estimator
from kinesic.head.source_kind import is_footage
from kinesic.head.units import check_unit
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.intrinsics import Intrinsics, camera_from, camera_of_fields
from kinesic.io.depth.sources import checked_samples, open_depth
from kinesic.io.sources import existing_paths, open_footage
from kinesic.io.video_picture import Display
from kinesic.live.newest import Frames

_STREAMS = "rtsp|rtsps|rtmp|rtmps|rtp|srt|udp|tcp|http|https"
_TIMEOUT_SECONDS = 10.0


@dataclass(frozen=True)
class LiveSource:
    frames: Callable[[], Frames]
    is_depth: bool


def open_source(
    name: str, fps: float | None, intrinsics: Intrinsics, unit: float | None, topic: str | None
) -> LiveSource:
    if re.match(f"({_STREAMS})://", name):
        return LiveSource(partial(_stream, name), False)
    if name.lower() == "realsense":
        with needs_extra("realsense"):
            import pyrealsense2
        return LiveSource(partial(_realsense, pyrealsense2), True)
    if re.fullmatch(r"(/dev/video)?\d{1,3}", name) and not Path(name).is_dir():
        return LiveSource(partial(_webcam, int(name.removeprefix("/dev/video"))), False)
    path = existing_paths(name)[0]
    if unit is None and topic is None and is_footage([path], [intrinsics], fps, False):
        return LiveSource(partial(_paced, path, fps, None, None), False)
    calibration = Calibration(camera_from(intrinsics), unit)
    return LiveSource(partial(_paced, path, fps, calibration, topic), True)


def _paced(path: Path, fps: float | None, depth: Calibration | None, topic: str | None) -> Frames:
    opened = (
        open_depth([path], depth, fps, False, topic) if depth else open_footage(path, fps, False)
    )
    with opened as recording:
        if np.isnan(recording.times[0]):
            raise KinesicError(f"{path} is a single picture")
        if depth:
            check_unit(checked_samples(recording), open_head_estimator(), path)  # type: ignore[arg-type]
        began = None
        for frame in recording.all_frames():
            began = time.monotonic() - frame.time if began is None else began
            time.sleep(max(began + frame.time - time.monotonic(), 0))
            if frame.image is not None:
                yield frame.time, frame.image


def _webcam(number: int) -> Frames:
    with ExitStack() as stack:
        capture = cv2.VideoCapture(number)
        stack.callback(capture.release)
        if not capture.isOpened():
            raise KinesicError(f"there is no webcam {number}, or it is in use")
        began = None
        while (read := capture.read())[0]:
            began = began or time.monotonic()
            yield (
                time.monotonic() - began,
                Picture.from_rgb(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)),
            )
    raise KinesicError(f"webcam {number} has stopped sending frames")


def _stream(url: str) -> Frames:
    settings = {
        "protocol_whitelist": f"{_STREAMS}|tls|crypto".replace("|", ","),
        "analyzeduration": "500000",
    }
    # A URL may hold a password, which must not end up in a log.
    shown = re.sub(r"//[^/]*@", "//", url.partition("?")[0])
    try:
        with av.open(url, container_options=settings, timeout=_TIMEOUT_SECONDS) as container:
            if not container.streams.video:
                raise KinesicError(f"{shown} has no video")
            stream, display = container.streams.video[0], None
            began = origin = latest = 0.0
            for packet in container.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.InvalidDataError:
                    continue
                for frame in frames:
                    if display is None:
                        check_frame_size((frame.width, frame.height), shown)
                        display = Display(frame, stream)
                        began, origin = time.monotonic(), frame.time or 0.0
                    own = time.monotonic() - began if frame.time is None else frame.time - origin
                    if own < latest - 1:
                        origin, own = origin + own - latest, latest
                    latest = max(latest, own)
                    if container.duration:
                        # A file on a web server comes as fast as it can be sent.
                        time.sleep(max(began + latest - time.monotonic(), 0))
                    yield latest, display.picture(frame)
    except av.FFmpegError as error:
        raise KinesicError(f"cannot read {shown}: {error.strerror}") from error


def _realsense(library: ModuleType) -> Frames:
    pipeline, settings = library.pipeline(), library.config()
    settings.enable_stream(library.stream.depth, library.format.z16, 30)
    try:
        with ExitStack() as stack:
            profile = pipeline.start(settings)
            stack.callback(pipeline.stop)
            lens = (
                profile.get_stream(library.stream.depth).as_video_stream_profile().get_intrinsics()
            )
            fields = {name: getattr(lens, name) for name in ("fx", "fy", "ppx", "ppy", "coeffs")}
            camera = camera_of_fields(fields | {"model": str(lens.model)})
            unit = 1000 * profile.get_device().first_depth_sensor().get_depth_scale()
            calibration, began = Calibration(camera, unit), None
            while True:
                depth = np.array(pipeline.wait_for_frames().get_depth_frame().get_data())
                began = began or time.monotonic()
                yield time.monotonic() - began, calibration.image(depth, "the RealSense camera")
    except RuntimeError as error:
        raise KinesicError(f"cannot read a RealSense camera: {error}") from error
