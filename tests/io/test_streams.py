"""Files with several streams, HDR, and pictures that begin after the sound."""

import av
import cv2
import numpy as np
import pytest
from support.clips import ACTOR, RATE, SIZE, add_beep, demo_pictures, difference, encode, read_all

import kinesic
from kinesic import KinesicError
from kinesic.core.skeleton import WRISTS
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.sources import is_depth, open_depth
from kinesic.io.video import VideoFile

COLOUR = ("libx264", "yuv420p", SIZE, 5)
LARGE_GREY = ("ffv1", "gray16le", (512, 512), 5)
POSTER = ("mjpeg", "yuvj420p", (640, 480), 1)


def write_streams(path, streams, delay=0.0, sound=False):
    """`streams` has a codec, a pixel format, a size and a count of frames for each title."""
    with av.open(path, "w") as file:
        added = [file.add_stream(codec, RATE) for codec, *_ in streams.values()]
        for stream, (title, (_, pixels, size, _)) in zip(added, streams.items(), strict=True):
            stream.pix_fmt, (stream.width, stream.height) = pixels, size
            stream.metadata["title"] = title
        if sound:
            add_beep(file, file.add_stream("aac", 44100, layout="mono"), 2)
        for stream, (_, pixels, size, count) in zip(added, streams.values(), strict=True):
            for number, picture in enumerate(demo_pictures()[:count]):
                frame = av.VideoFrame.from_ndarray(cv2.resize(picture, size), "rgb24")
                frame = frame.reformat(format=pixels)
                frame.pts = number + round(delay * RATE)
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "streams"),
    [
        ("kinect.mkv", {"DEPTH": LARGE_GREY, "IR": LARGE_GREY, "COLOR": COLOUR}),
        ("untitled.mkv", {"a": LARGE_GREY, "b": COLOUR}),
        ("no-colour.mkv", {"DEPTH": LARGE_GREY, "IR": ("ffv1", "gray16le", SIZE, 5)}),
        ("poster.mp4", {"a": POSTER, "b": COLOUR}),
        ("poster.mkv", {"a": POSTER, "b": COLOUR}),
        ("preview.mkv", {"a": ("libx264", "yuv420p", (120, 68), 5), "b": COLOUR}),
    ],
)
def test_the_footage_is_chosen_and_not_the_largest_stream(tmp_path, name, streams):
    pictures = read_all(write_streams(tmp_path / name, streams))[1]
    assert [picture.shape[1::-1] for picture in pictures] == [SIZE] * 5


def test_a_stream_titled_infrared_is_footage_and_no_depth(tmp_path):
    path = write_streams(tmp_path / "a.mkv", {"IR": LARGE_GREY})
    assert not is_depth(path)
    with pytest.raises(KinesicError, match="infrared"):
        open_depth([path], Calibration())


@pytest.mark.parametrize("delay", [0, 1.2])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_the_media_offset_is_how_long_the_pictures_begin_after_the_sound(tmp_path, name, delay):
    with VideoFile(write_streams(tmp_path / name, {"a": COLOUR}, delay, sound=True)) as video:
        assert video.times[0] == 0
        # Only MP4 can hide the 23 ms with which AAC begins.
        assert video.media_offset == pytest.approx(delay, abs=0.001 if name == "a.mp4" else 0.025)


def test_a_broadcasts_clock_is_no_offset(tmp_path):
    with VideoFile(write_streams(tmp_path / "a.ts", {"a": COLOUR}, delay=600)) as video:
        assert (video.sound_origin >= 600, video.media_offset) == (True, 0)


def hdr_frame(rgb, curve, white):
    """An SDR picture placed in HDR with its white at these nits, as 10-bit BT.2020 YUV."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    weights = np.array([0.2627, 0.6780, 0.0593])
    nits = white * (rgb / 255) ** 2.4 @ np.transpose(to_bt2020)
    if curve == "pq":
        power = (nits / 10_000) ** (2610 / 16384)
        signal = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
    else:
        scene = nits / 1000 * np.maximum(nits @ weights / 1000, 1e-9)[..., None] ** (-0.2 / 1.2)
        bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
    luma = signal @ weights
    blue, red = (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    frame = av.VideoFrame(*rgb.shape[1::-1], "yuv444p10le")
    values = (64 + 876 * luma, 512 + 896 * blue, 512 + 896 * red)
    for plane, value in zip(frame.planes, values, strict=True):
        padding = plane.line_size // 2 - plane.width
        plane.update(np.pad(value.round().astype("<u2"), ((0, 0), (0, padding))))
    frame.colorspace, frame.color_range = 9, 1
    return frame


@pytest.mark.parametrize("white", [203, 100])
@pytest.mark.parametrize(("curve", "transfer"), [("pq", 16), ("hlg", 18)])
def test_hdr_looks_and_tracks_as_its_sdr_version(tmp_path, curve, transfer, white):
    def tag(stream):
        context = stream.codec_context
        context.color_trc, context.color_primaries, context.colorspace = transfer, 9, 9

    clean = [picture.copy() for picture in demo_pictures()[28:34]]
    for picture in clean:
        picture[:30, :30] = 250
    sdr = encode(tmp_path / "sdr.mkv", clean, "ffv1", "yuv444p")
    hdr = encode(
        tmp_path / "hdr.mkv", clean, "ffv1", "yuv444p10le", prepare=tag,
        convert=lambda frame: hdr_frame(frame.to_ndarray(), curve, white),
    )  # fmt: skip
    assert max(map(difference, read_all(hdr)[1], clean)) < (1.5 if curve == "pq" else 3)
    with VideoFile(hdr) as video:
        thumbnail = next(video.all_frames()).image.thumbnail()
    grey = cv2.cvtColor(cv2.resize(clean[0], thumbnail.shape[::-1]), cv2.COLOR_RGB2GRAY)
    assert difference(thumbnail, grey) < 5
    ordinary, high = (kinesic.track_body(path).xy[:, 0] for path in (sdr, hdr))
    assert np.nanmax(np.linalg.norm(high - ordinary, axis=-1)[:, WRISTS]) < 0.07 * ACTOR.width
