"""Writing H.264 video at true timestamps, with the sound of its source."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.stream import VideoStream

from kinesic.core.warp import Size
from kinesic.io.containers import local_url, open_container
from kinesic.io.sound import SAMPLE_RATE, has_sound, samples_from
from kinesic.io.yuv_frame import YuvFrame, even

WRITTEN_SUFFIXES = (".mp4", ".mov", ".mkv")
_TICK = Fraction(1, 90_000)
_LIMITED_RANGE = 1
_SEARCH = "me=dia:weightp=0:partitions=i8x8,i4x4"
_QUICK = {"preset": "veryfast", "crf": "19.5", "x264-params": _SEARCH}
"""As good as veryfast at a CRF of 20, in three quarters of its time and a few more bytes."""
_FEW_FRAMES = {
    "preset": "veryfast",
    "crf": "18",
    "x264-params": f"{_SEARCH}:bframes=0:rc-lookahead=2:sync-lookahead=0",
}
"""For large pictures: the encoder holds half as many, and the file is half as large again."""
_LARGE_PIXELS = 2560 * 1440
_MOST_THREADS = 12


@dataclass(frozen=True)
class Sound:
    """Where to take a new video's sound from."""

    path: Path
    start: float
    """The timestamp in that file at which the new video begins."""


def write_video(
    path: Path,
    frames: Iterable[tuple[float, np.ndarray | YuvFrame]],
    size: Size,
    rate: float,
    sound: Sound | None = None,
    tags: Mapping[str, str] | None = None,
) -> None:
    """Write `frames`: pairs of seconds from the start and (height, width, 3) RGB bytes, or planes.

    The file has no metadata but `tags` and the encoder's name. All frames share a colourspace.
    """
    with ExitStack() as stack:
        container = stack.enter_context(av.open(local_url(path), "w", options=_muxing(path, tags)))
        container.metadata.update(tags or {})
        stream = _add_h264(container, size, rate)
        track = None
        if sound is not None:
            source = stack.enter_context(open_container(sound.path))
            if has_sound(source):
                track = _SoundTrack(source, sound.start, container)
        tick = -1
        for time, picture in frames:
            planes = picture if isinstance(picture, YuvFrame) else YuvFrame.from_rgb(picture)
            if tick < 0:
                stream.codec_context.colorspace = planes.colourspace
            tick = max(tick + 1, round(time / _TICK))
            planes.frame.pts, planes.frame.time_base = tick, _TICK
            container.mux(stream.encode(planes.frame))
            if track:
                track.write_until(time + 1 / rate)
        container.mux(stream.encode())
        if track:
            container.mux(track.stream.encode())


def _muxing(path: Path, tags: Mapping[str, str] | None) -> dict[str, str]:
    """MP4 and MOV drop the tags that they have no field for, unless they are told not to."""
    return {"movflags": "use_metadata_tags"} if tags and path.suffix.lower() != ".mkv" else {}


def _add_h264(container: OutputContainer, size: Size, rate: float) -> VideoStream:
    is_large = size[0] * size[1] > _LARGE_PIXELS
    stream = container.add_stream(
        "libx264", Fraction(rate).limit_denominator(1001), _FEW_FRAMES if is_large else _QUICK
    )
    stream.width, stream.height = even(size)
    stream.time_base = stream.codec_context.time_base = _TICK
    stream.codec_context.color_range = _LIMITED_RANGE
    # Threads for whole frames run while the next is drawn, but each holds a frame of its own.
    stream.codec_context.thread_type = "SLICE" if is_large else "FRAME"
    if (os.cpu_count() or 1) > _MOST_THREADS:
        stream.codec_context.thread_count = _MOST_THREADS
    return stream


class _SoundTrack:
    """Re-encodes the source's sound as AAC, which works for every codec and any span."""

    def __init__(self, source: InputContainer, start: float, output: OutputContainer) -> None:
        self.output = output
        self.layout = "mono" if source.streams.audio[0].channels == 1 else "stereo"
        self.stream = output.add_stream("aac", SAMPLE_RATE, layout=self.layout)
        self.blocks = samples_from(source, start, self.layout)
        self.written = 0

    def write_until(self, time: float) -> None:
        while self.written < time * SAMPLE_RATE and (block := next(self.blocks, None)) is not None:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", self.layout)
            frame.sample_rate, frame.pts = SAMPLE_RATE, self.written
            self.output.mux(self.stream.encode(frame))
            self.written += block.shape[1]
