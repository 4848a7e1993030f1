"""A video whose key frames are far apart is still divided, and gives the same frames."""

import numpy as np
import pytest
from support.clips import demo_pictures, encode
from support.resume import Stop, Watcher

from kinesic.core.recording import Span
from kinesic.io import chunked_decoder
from kinesic.io.video import VideoFile
from kinesic.jobs.body_job import BodyJob
from kinesic.tracking.options import Options

ONE_KEY = {"g": "9999", "sc_threshold": "1000000000", "bf": "3"}
KINDS = {
    "h264.mp4": ("libx264", {"x264-params": "keyint=infinite:scenecut=0:bframes=3:b-adapt=0"}),
    "open.mkv": ("libx264", {"x264-params": "keyint=70:min-keyint=70:open-gop=1:b-adapt=0"}),
    "hevc.mp4": ("libx265", {"x265-params": "keyint=-1:scenecut=0:log-level=none"}),
    "mpeg2.mkv": ("mpeg2video", ONE_KEY),
    "plain.avi": ("mpeg4", ONE_KEY | {"bf": "0"}),
}


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    monkeypatch.setattr(chunked_decoder, "CHUNK_SECONDS", 0.6)
    monkeypatch.setattr(chunked_decoder, "_LONGEST_UNDIVIDED_SECONDS", 1.5)


def read(video, chunks):
    faults = []
    frames = {
        chunk: [
            (own.time, own.image.planes[0].pixels.tobytes()) for own in video.frames(chunk, faults)
        ]
        for chunk in chunks
    }
    assert not faults
    return [frame for chunk in sorted(frames, key=lambda c: c.start) for frame in frames[chunk]]


@pytest.mark.parametrize("name", KINDS)
def test_any_order_of_chunks_gives_the_frames_of_one_pass(tmp_path, name, monkeypatch):
    pictures = [picture[::4, ::4] for picture in demo_pictures()]
    path = encode(tmp_path / name, pictures, KINDS[name][0], options=KINDS[name][1])
    with VideoFile(path) as video:
        whole, chunks = read(video, video.chunks(Span())), video.work_chunks(Span())
        assert (len(whole), len(chunks) >= 8) == (len(pictures), True)
        assert read(video, chunks[::-1]) == whole

        starts, begin = [], chunked_decoder._Cursor.decode_from
        monkeypatch.setattr(
            chunked_decoder._Cursor, "decode_from", lambda *a: starts.append(a) or begin(*a)
        )
        video.close()
        # As two threads share them: each goes through a stretch once.
        assert read(video, chunks[::2] + chunks[1::2]) == whole
        assert len(starts) <= 2 * len(video.chunks(Span()))

        times = np.array([time for time, _ in read(video, video.work_chunks(Span(2.3, 3.1)))])
        assert times[0] <= 2.3 < 3.08 <= times[-1] < times[0] + 2.2


@pytest.mark.slow
def test_one_key_frame_resumes_and_gives_the_same_on_any_threads(tmp_path, chunks_worked):
    path = encode(tmp_path / "a.mp4", demo_pictures()[:75], options=KINDS["h264.mp4"][1])
    job = BodyJob((path,), Options(threads=3))
    assert chunks_worked(job, tmp_path / "whole.npz", Watcher()) == 5
    job = job.with_options(threads=1)
    assert [chunks_worked(job, tmp_path / "a.npz", w) for w in (Stop(), Watcher())] == [5, 0]
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "whole.npz").read_bytes()
