"""Writing H.264 video at true timestamps, with the sound of its source."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from kinesic.core.warp import Size
from kinesic.io.containers import local_url, open_container, packets_of

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
_TICK = Fraction(1, 90_000)
_SAMPLE_RATE = 48_000
_BT601, _LIMITED_RANGE = 6, 1


@dataclass(frozen=True)
class Sound:
    path: Path
    start: float
    """The timestamp in that file at which the new video begins."""


def write_video(
    path: Path,
    frames: Iterable[tuple[float, np.ndarray]],
    size: Size,
    rate: float,
    sound: Sound | None = None,
) -> None:
    """`frames` are seconds from the start, and RGB pictures."""
    with ExitStack() as stack:
        container = stack.enter_context(av.open(local_url(path), "w"))
        stream = container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), {"preset": "veryfast", "crf": "20"}
        )
        stream.width, stream.height = size[0] + size[0] % 2, size[1] + size[1] % 2
        stream.time_base = stream.codec_context.time_base = _TICK
        stream.codec_context.colorspace = _BT601
        stream.codec_context.color_range = _LIMITED_RANGE
        track = None
        if sound is not None:
            source = stack.enter_context(open_container(sound.path))
            if source.streams.audio and source.streams.audio[0].codec_context is not None:
                track = _SoundTrack(source, sound.start, container)
        tick = -1
        for time, rgb in frames:
            even = np.pad(rgb, ((0, size[1] % 2), (0, size[0] % 2), (0, 0)), "edge")
            frame = av.VideoFrame.from_ndarray(even, "rgb24").reformat(format="yuv420p", threads=1)
            tick = max(tick + 1, round(time / _TICK))
            frame.pts, frame.time_base = tick, _TICK
            container.mux(stream.encode(frame))
            if track:
                track.write_until(time + 1 / rate)
        container.mux(stream.encode())
        if track:
            container.mux(track.stream.encode())


class _SoundTrack:
    """Encoded afresh, which serves every codec and any span."""

    def __init__(self, source: InputContainer, start: float, output: OutputContainer) -> None:
        self.output = output
        self.layout = "mono" if source.streams.audio[0].channels == 1 else "stereo"
        self.stream = output.add_stream("aac", _SAMPLE_RATE, layout=self.layout)
        self.blocks = self._in_step(source, start)
        self.written = 0

    def write_until(self, time: float) -> None:
        while self.written < time * _SAMPLE_RATE and (block := next(self.blocks, None)) is not None:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", self.layout)
            frame.sample_rate, frame.pts = _SAMPLE_RATE, self.written
            self.output.mux(self.stream.encode(frame))
            self.written += block.shape[1]

    def _in_step(self, source: InputContainer, start: float) -> Iterator[np.ndarray]:
        """Samples from `start` on, with silence where the source has none."""
        position = None
        for time, samples in self._decoded(source):
            due = round((time - start) * _SAMPLE_RATE)
            if position is None:
                position = min(due, 0)
            if due - position > 0.04 * _SAMPLE_RATE:
                for at in range(max(position, 0), due, 1024):
                    yield np.zeros((len(samples), min(1024, due - at)), np.float32)
                position = due
            if position + samples.shape[1] > 0:
                yield samples[:, max(-position, 0) :]
            position += samples.shape[1]

    def _decoded(self, source: InputContainer) -> Iterator[tuple[float, np.ndarray]]:
        def form(frame: av.AudioFrame) -> tuple[str, str, int]:
            return frame.format.name, frame.layout.name, frame.sample_rate

        for _, frames in itertools.groupby(_readable_sound(source), form):
            resampler = av.AudioResampler("fltp", self.layout, _SAMPLE_RATE)
            for frame in frames:
                time, frame.pts = frame.time or 0.0, None
                for resampled in resampler.resample(frame):
                    yield time, resampled.to_ndarray()


def _readable_sound(source: InputContainer) -> Iterator[av.AudioFrame]:
    stream = source.streams.audio[0]
    for packet in packets_of(source, stream):
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            continue
