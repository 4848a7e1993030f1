"""Videos whose sound has beats at known times."""

from fractions import Fraction

import av
import numpy as np


def beats(times, seconds, rate=44100, noise=0.002):
    """Swells of a low, voice-like tone, of several heights, over faint noise."""
    time, rng = np.arange(round(seconds * rate)) / rate, np.random.default_rng(0)
    envelope = sum(rng.uniform(0.1, 0.4) * np.exp(-(((time - at) / 0.05) ** 2)) for at in times)
    tone = np.sin(2 * np.pi * 130 * time) + np.sin(2 * np.pi * 390 * time) / 2
    return (envelope * tone + rng.normal(0, noise, len(time))).astype(np.float32)


def film(
    path,
    samples,
    frames,
    *,
    rate=44100,
    codec="aac",
    sound_at=0.0,
    pictures_at=0.0,
    drop=(),
    clock=1.0,
):
    """Grey pictures at 25 a second. Sound packets within the seconds `drop` are left out.

    The timestamps of the sound advance by `clock` in a second of its samples.
    """
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", 25, {"preset": "ultrafast"}, width=64, height=48)
        audio = file.add_stream(codec, rate, layout="mono")
        picture = av.VideoFrame.from_ndarray(np.full((72, 64), 128, np.uint8), "yuv420p")
        sound = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        sound.sample_rate, sound.pts = rate, round(sound_at * rate)
        sound.time_base = Fraction(1, rate)
        packets = [*audio.encode(sound), *audio.encode()]
        packets = [p for p in packets if not (drop and drop[0] < p.pts * p.time_base < drop[1])]
        for packet in packets:
            packet.pts = packet.dts = round(packet.pts * clock)
        for number in range(frames):
            picture.pts = number + round(25 * pictures_at)
            packets += video.encode(picture)
        file.mux(sorted([*packets, *video.encode()], key=lambda p: p.dts * p.time_base))
    return path
