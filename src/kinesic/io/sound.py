"""A file's sound, in step with its timestamps."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from kinesic.core.errors import KinesicError
from kinesic.io.containers import open_container, packets_of
from kinesic.io.video import VideoFile

SAMPLE_RATE = 48_000
POWER_RATE = 200
"""Values of `sound_power` a second."""
_MAX_GAP_SECONDS = 0.04
"""Longer gaps between timestamps are filled with silence, and longer overlaps are left out."""
_CLOCK_RESTART_SECONDS = 0.25
"""Timestamps that fall back further belong to a file that was joined on."""
_BEYOND_SECONDS = 1.0
"""How much sound after the last picture is worth reading."""


def has_sound(source: InputContainer) -> bool:
    """Whether the first audio stream exists and can be decoded."""
    return bool(source.streams.audio) and source.streams.audio[0].codec_context is not None


def read_sound(path: Path, start: float, seconds: float) -> np.ndarray:
    """Mono float samples from the timestamp `start` on. Empty if the file has no sound there."""
    parts, missing = [np.zeros(0, np.float32)], round(seconds * SAMPLE_RATE)
    with open_container(path) as source:
        if has_sound(source):
            with suppress(av.FFmpegError):
                source.seek(int((start - 1) * av.time_base))
            for block in samples_from(source, start, "mono"):
                parts.append(block[0, :missing])
                if (missing := missing - len(parts[-1])) == 0:
                    break
    return np.concatenate(parts)


def sound_power(path: Path) -> np.ndarray:
    """The sound's variance in each `1 / POWER_RATE` s from the first picture on.

    It is empty for anything but a video with sound. The samples are never all in memory.
    """
    parts = [np.zeros(0, np.float32)]
    if path.is_file():
        with suppress(KinesicError, av.FFmpegError), open_container(path) as source:
            if has_sound(source):
                with VideoFile(path) as video:
                    origin, seconds = video.sound_origin, video.times[-1] + _BEYOND_SECONDS
                windows = _windows(samples_from(source, origin, "mono"))
                for block in itertools.islice(windows, int(seconds) + 1):
                    parts.append(block.var(axis=1))
    return np.nan_to_num(np.concatenate(parts), posinf=0)


def _windows(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield mono sound a second at a time, as (POWER_RATE, samples), and then what is left."""
    held, count, width = [np.zeros(0, np.float32)], 0, SAMPLE_RATE // POWER_RATE
    for block in blocks:
        held.append(block[0])
        count += block.shape[1]
        while count >= SAMPLE_RATE:
            second, rest = np.split(np.concatenate(held), [SAMPLE_RATE])
            held, count = [rest], len(rest)
            yield second.reshape(-1, width)
    yield np.concatenate(held)[: count - count % width].reshape(-1, width)


def samples_from(source: InputContainer, start: float, layout: str) -> Iterator[np.ndarray]:
    """Yield (channels, samples) blocks from the timestamp `start` on, with silence in gaps."""
    position = None
    for time, samples in _decoded(source, layout):
        due = round(((time or 0.0) - start) * SAMPLE_RATE)
        if position is None:
            position = min(due, 0)
        elif time is None:
            due = position
        # A sound card's clock may run faster than the timestamps', by a second in some hours.
        if _MAX_GAP_SECONDS < (position - due) / SAMPLE_RATE < _CLOCK_RESTART_SECONDS:
            samples = samples[:, position - due :]
        if due - position > _MAX_GAP_SECONDS * SAMPLE_RATE:
            for offset in range(max(position, 0), due, 1024):
                yield np.zeros((len(samples), min(1024, due - offset)), np.float32)
            position = due
        if samples.shape[1] > max(-position, 0):
            yield samples[:, max(-position, 0) :]
        position += samples.shape[1]


def _decoded(source: InputContainer, layout: str) -> Iterator[tuple[float | None, np.ndarray]]:
    def sample_format(frame: av.AudioFrame) -> tuple[str, str, int]:
        return frame.format.name, frame.layout.name, frame.sample_rate

    for _, frames in itertools.groupby(_readable(source), sample_format):
        resampler = av.AudioResampler("fltp", layout, SAMPLE_RATE)
        for frame in frames:
            time, frame.pts = frame.time, None
            for resampled in resampler.resample(frame):
                yield time, resampled.to_ndarray()


def _readable(source: InputContainer) -> Iterator[av.AudioFrame]:
    stream = source.streams.audio[0]
    for packet in packets_of(source, stream):
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            continue
