"""Video files whose content is known."""

import functools
from fractions import Fraction

import av
import cv2
import numpy as np

from kinesic.core.recording import Span
from kinesic.io.video import VideoFile
from kinesic.synth.gesture_clip import Actor, render, studio

SIZE, RATE = (480, 272), 25
ACTOR = Actor(neck=(220, 96), width=70)


@functools.cache
def demo_pictures():
    backdrop = studio(SIZE)
    return [render([ACTOR], number / RATE, backdrop) for number in range(6 * RATE)]


def encode(
    path, pictures, codec="libx264", pixels="yuv420p", times=None, options=None, container=None,
    sound=False, prepare=None, convert=None, muxing=None,
):  # fmt: skip
    """`prepare` may change the stream, and `convert` takes the place of the colour conversion."""
    with av.open(f"file:{path}", "w", container, container_options=muxing or {}) as file:
        quality = {"crf": "14", "preset": "veryfast"} if codec[:5] == "libx2" else {"b": "4M"}
        stream = file.add_stream(codec, RATE, {"g": "25"} | quality | (options or {}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pixels
        tick = Fraction(1, RATE if times is None else 1000)
        stream.codec_context.time_base = tick
        if prepare:
            prepare(stream)
        audio = file.add_stream("aac", 44100, layout="mono") if sound else None
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame = convert(frame) if convert else frame.reformat(format=pixels)
            frame.pts = number if times is None else round(times[number] * 1000)
            frame.time_base = tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if audio:
            add_beep(file, audio, len(pictures) / RATE)
    return path


def add_beep(file, stream, seconds):
    """Silence, but for a tone in the third second."""
    time = np.arange(int(seconds * 44100)) / 44100
    samples = 0.5 * np.sin(2 * np.pi * 440 * time) * ((time >= 2) & (time < 3))
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 44100, 0
    file.mux(stream.encode(frame))
    file.mux(stream.encode())


def read_all(path, backwards=False):
    """Times, RGB pictures and faults, chunk by chunk."""
    with VideoFile(path) as video:
        faults, chunks = list(video.faults), video.chunks(Span())
        order = -1 if backwards else 1
        parts = [
            [(frame.time, frame.image.rgb()) for frame in video.frames(chunk, faults)]
            for chunk in chunks[::order]
        ]
    times, pictures = zip(*(frame for part in parts[::order] for frame in part), strict=True)
    return np.array(times), pictures, faults


def difference(a, b):
    assert a.shape == b.shape
    return cv2.norm(np.ascontiguousarray(a), np.ascontiguousarray(b), cv2.NORM_L1) / a.size


def frames_of(path, count):
    with av.open(path) as file:
        frames = zip(range(count), file.decode(video=0), strict=False)
        return [frame.to_ndarray(format="rgb24") for _, frame in frames]
