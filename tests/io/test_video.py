from fractions import Fraction
from unittest.mock import Mock

import av
import cv2
import numpy as np
import pytest
from support.clips import RATE, SIZE, add_beep, demo_pictures, difference, encode, read_all

from kinesic import KinesicError
from kinesic.core.recording import Span
from kinesic.io.video import VideoFile

FAST_VP = {"deadline": "realtime", "cpu-used": "8"}
KINDS = {
    "b-frames.mp4": {"options": {"bf": "3"}},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:bframes=3:b-adapt=0"}},
    "intra-refresh.ts": {"options": {"x264-params": "intra-refresh=1:bframes=0"}},
    "h264.mkv": {},
    "h264.ts": {},
    "h264.avi": {"options": {"bf": "2"}},
    "hevc.mov": {"codec": "libx265", "options": {"x265-params": "log-level=none"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": FAST_VP},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj422p"},
    "mpeg1.mpg": {"codec": "mpeg1video", "options": {"bf": "2"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "ten-bit.mkv": {"pixels": "yuv420p10le"},
    "rgb.mov": {"codec": "qtrle", "pixels": "rgb24"},
    "take:1 100%d [é] 手.mp4": {},
}
writes_flags = pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write the flag"
)


def assert_shows(pictures, expected, within=3):
    assert len(pictures) == len(expected)
    assert max(map(difference, pictures, expected)) < within


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_gives_the_same_frames_at_the_same_times(tmp_path, name):
    clean = demo_pictures()
    times, pictures, faults = read_all(encode(tmp_path / name, clean, **KINDS[name]))
    assert faults == []
    np.testing.assert_allclose(times, np.arange(len(clean)) / RATE, atol=1e-3)
    assert_shows(pictures, clean)
    for moving in (22, 62, 98, 100, 120):
        near = [difference(pictures[moving], clean[moving + shift]) for shift in (-1, 0, 1)]
        assert np.argmin(near) == 1 or np.ptp(near) < 0.05


@pytest.mark.parametrize("name", ["open-gop.mp4", "intra-refresh.ts", "h264.ts"])
def test_chunks_read_in_any_order_equal_one_pass_of_the_decoder(tmp_path, name):
    path = encode(tmp_path / name, demo_pictures() * 2, **KINDS[name])
    with av.open(path) as file:
        expected = [frame.to_ndarray()[: SIZE[1]] for frame in file.decode(video=0)]
    with VideoFile(path) as video:
        chunks = video.chunks(Span())
        parts = [[f.image.planes[0].pixels for f in video.frames(c, [])] for c in chunks[::-1]]
    assert len(chunks) == 3
    np.testing.assert_array_equal([luma for part in parts[::-1] for luma in part], expected)


@pytest.mark.parametrize("name", KINDS)
def test_a_chunks_times_are_known_without_decoding_it(tmp_path, name):
    with VideoFile(encode(tmp_path / name, demo_pictures() * 2, **KINDS[name])) as video:
        for chunk in video.work_chunks(Span()):
            decoded = [frame.time for frame in video.frames(chunk, [])]
            np.testing.assert_allclose(video.times_in(chunk), decoded, atol=1e-6)


@pytest.mark.parametrize("name", ["open-gop.mp4", "b-frames.mp4"])
def test_chunks_read_in_turn_open_the_file_once(tmp_path, monkeypatch, name):
    path = encode(tmp_path / name, demo_pictures() * 2, **KINDS[name])
    with av.open(path) as file:
        expected = [frame.to_ndarray()[: SIZE[1]] for frame in file.decode(video=0)]
    with VideoFile(path) as video:
        monkeypatch.setattr(av, "open", opener := Mock(wraps=av.open))
        frames = (frame for chunk in video.chunks(Span()) for frame in video.frames(chunk, []))
        np.testing.assert_array_equal([f.image.planes[0].pixels for f in frames], expected)
    assert opener.call_count == 1


@writes_flags
@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_rotation_flags(tmp_path, quarters):
    clean = demo_pictures()[30:34]
    stored = [np.rot90(picture, -quarters) for picture in clean]
    path = encode(
        tmp_path / "a.mp4", stored, prepare=lambda s: s.set_display_rotation(90 * quarters)
    )
    assert_shows(read_all(path)[1], clean)


@writes_flags
def test_mirror_flag(tmp_path):
    clean = demo_pictures()[30:34]
    stored = [picture[:, ::-1] for picture in clean]
    path = encode(
        tmp_path / "a.mp4", stored, prepare=lambda s: s.set_display_rotation(0, hflip=True)
    )
    assert_shows(read_all(path)[1], clean)


def test_non_square_pixels(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    clean = demo_pictures()[30:34]
    stored = [cv2.resize(picture, (360, SIZE[1])) for picture in clean]
    assert_shows(read_all(encode(tmp_path / "a.mp4", stored, prepare=widen))[1], clean)


@pytest.mark.parametrize(("space", "levels"), [(1, 1), (1, 2), (5, 2)])
def test_colour_spaces_and_ranges(tmp_path, space, levels):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = space, levels

    def convert(frame):
        return frame.reformat(format="yuv420p", dst_colorspace=space, dst_color_range=levels)

    bars = np.repeat([[[250, 10, 10], [10, 250, 10], [5, 5, 5], [245, 245, 245]]], 64, 0)
    clean = [np.repeat(bars, 64, 1).astype(np.uint8)]
    assert_shows(
        read_all(encode(tmp_path / "a.mkv", clean, prepare=tag, convert=convert))[1], clean
    )


def test_grey(tmp_path):
    grey = [np.dstack([picture[..., 1]] * 3) for picture in demo_pictures()[:3]]
    assert_shows(read_all(encode(tmp_path / "a.mkv", grey, "ffv1", "gray"))[1], grey)


@pytest.mark.parametrize(("order", "late_rows"), [("tff", 1), ("bff", 0)])
def test_interlaced_video_shows_the_field_of_the_timestamp(tmp_path, order, late_rows):
    early, late = demo_pictures()[0], demo_pictures()[70]
    woven = np.dstack([early[..., 1]] * 3)
    woven[late_rows::2] = late[late_rows::2, :, 1:2]
    with_flags = av.filter.Graph()
    with_flags.link_nodes(
        with_flags.add_buffer(width=SIZE[0], height=SIZE[1], format="rgb24", time_base=Fraction(1)),
        with_flags.add("format", "yuv420p"),
        with_flags.add("setfield", order),
        with_flags.add("buffersink"),
    ).configure()

    def convert(frame):
        with_flags.push(frame)
        return with_flags.pull()

    options = {"flags": "+ildct+ilme"}
    shown = read_all(encode(tmp_path / "a.ts", [woven] * 9, options=options, convert=convert))[1][0]
    assert difference(shown[..., 1], early[..., 1]) < 0.3 * difference(shown[..., 1], late[..., 1])


def test_variable_rate_keeps_true_times(tmp_path):
    times = np.cumsum(np.resize([0.02, 0.05, 0.033, 0.1], 120))
    read = read_all(encode(tmp_path / "a.mkv", demo_pictures()[:120], times=times))[0]
    np.testing.assert_allclose(read, times - times[0], atol=1e-3)


def test_joined_streams_of_two_sizes_run_on_in_the_first_size(tmp_path):
    clean = demo_pictures()[:100]
    larger = [cv2.resize(picture, None, fx=1.5, fy=1.5) for picture in clean[50:]]
    parts = [encode(tmp_path / "a.ts", clean[:50]), encode(tmp_path / "b.ts", larger)]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    times, pictures, faults = read_all(tmp_path / "both.ts")
    np.testing.assert_allclose(times, np.arange(100) / RATE, atol=1e-3)
    assert_shows(pictures, clean)
    assert faults == []


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
@pytest.mark.parametrize("harm", ["cut", "overwritten"])
def test_damage_is_reported_and_every_decodable_frame_kept(tmp_path, name, harm):
    muxing = {"movflags": "faststart"} if name == "a.mp4" else None
    path = encode(tmp_path / name, demo_pictures(), muxing=muxing, options={"bf": "0"})
    data = path.read_bytes()
    at = int(0.55 * len(data)) | 1
    noise = np.random.default_rng(0).bytes(3000)
    path.write_bytes(data[:at] if harm == "cut" else data[:at] + noise + data[at + 3000 :])
    decodable = 0
    with av.open(path) as file:
        for packet in file.demux(video=0):
            try:
                decodable += len(packet.decode())
            except av.FFmpegError:
                continue
    times, _, faults = read_all(path)
    assert len(times) >= decodable > 50
    assert faults
    assert all(2 < fault.time < 4.5 for fault in faults)
    assert (np.diff(times) > 0).all()


def test_what_is_not_video_is_named(tmp_path):
    with av.open(tmp_path / "sound.m4a", "w") as file:
        add_beep(file, file.add_stream("aac", 44100, layout="mono"), 1)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 2000)
    (tmp_path / "noise.mp4").write_bytes(np.random.default_rng(0).bytes(5000))
    for name, cause in [
        ("sound.m4a", "only sound"),
        ("empty.mp4", "is empty"),
        ("notes.txt", "not a video"),
        ("noise.mp4", "not a video"),
    ]:
        with pytest.raises(KinesicError, match=cause):
            VideoFile(tmp_path / name)
