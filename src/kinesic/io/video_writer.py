"""Writing H.264 video at true timestamps, with the sound of its source."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from kinesic.core.warp import Size
from kinesic.io.containers import ONE_THREAD, local_url, open_container
from kinesic.io.sound import SAMPLE_RATE, has_sound, samples_from

WRITTEN_SUFFIXES = (".mp4", ".mov", ".mkv")
_TICK = Fraction(1, 90_000)
_BT601, _LIMITED_RANGE = 6, 1


@dataclass(frozen=True)
class Sound:
    """Where to take a new video's sound from."""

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
    """Write `frames`: pairs of seconds from the start and (height, width, 3) RGB bytes."""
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
            if has_sound(source):
                track = _SoundTrack(source, sound.start, container)
        tick = -1
        for time, rgb in frames:
            even = np.pad(rgb, ((0, size[1] % 2), (0, size[0] % 2), (0, 0)), "edge")
            frame = av.VideoFrame.from_ndarray(even, "rgb24")
            frame = frame.reformat(format="yuv420p", **ONE_THREAD)
            tick = max(tick + 1, round(time / _TICK))
            frame.pts, frame.time_base = tick, _TICK
            container.mux(stream.encode(frame))
            if track:
                track.write_until(time + 1 / rate)
        container.mux(stream.encode())
        if track:
            container.mux(track.stream.encode())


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
