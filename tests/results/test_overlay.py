from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from support.clips import difference, encode, read_all
from support.signer import signer
from support.tracks import bodies

from kinesic.core.hand import HANDS
from kinesic.core.picture import Picture
from kinesic.io.video import VideoFile
from kinesic.io.video_writer import write_video
from kinesic.io.yuv_frame import BT601, BT709, YuvFrame
from kinesic.results.canvas import Canvas
from kinesic.results.draw import LEFT, MIDDLE, RIGHT, axes_of, draw_frame, draw_tracks, strokes_of
from kinesic.results.overlay import write_overlay

CORNERS = np.array([[(220, 40, 40), (40, 200, 60)], [(30, 60, 220), (235, 235, 235)]], np.uint8)
COLOURS = cv2.resize(CORNERS, (96, 64))
BLACK = Picture.from_rgb(np.zeros((360, 640, 3), np.uint8))


def as_bt709(frame):
    return frame.reformat(format="yuv420p", dst_colorspace="ITU709")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"pixels": "yuvj420p"},
        {"pixels": "yuv444p"},
        {"pixels": "yuv422p10le", "codec": "ffv1"},
        {"pixels": "bgr0", "codec": "ffv1"},
        {"convert": as_bt709, "prepare": lambda s: setattr(s.codec_context, "colorspace", BT709)},
        {"prepare": lambda s: setattr(s.codec_context, "sample_aspect_ratio", Fraction(4, 3))},
    ],
)
def test_an_overlay_keeps_the_colours_and_the_shape_of_its_source(tmp_path, settings):
    source = encode(tmp_path / "in.mkv", [COLOURS] * 3, **settings)
    nobody = bodies(np.arange(3) / 25, np.full((3, 11, 2), np.nan))
    with VideoFile(source) as video:
        write_overlay(tmp_path / "out.mp4", video, nobody, overwrite=False)
    before, after = read_all(source)[1], read_all(tmp_path / "out.mp4")[1]
    assert len(after) == 3
    assert difference(before[2], after[2]) < 2.5


@pytest.mark.parametrize("colourspace", [BT601, BT709])
def test_both_ways_to_the_planes_give_the_same_colours(tmp_path, colourspace):
    planes = YuvFrame.from_image(Picture.from_rgb(COLOURS[:63, :95]), colourspace)
    Canvas(planes).fill(np.array([(0, 0), (30, 0), (30, 30), (0, 30)]), RIGHT)
    write_video(tmp_path / "a.mp4", [(0, planes)], (95, 63), 25)
    (picture,) = read_all(tmp_path / "a.mp4")[1]
    assert difference(picture[36:], COLOURS[36:]) < 2.5
    assert np.abs(picture[12, 12] - np.array(RIGHT)).max() < 6


def test_drawing_leaves_the_decoders_own_frames_alone(tmp_path):
    with VideoFile(encode(tmp_path / "in.mp4", [BLACK.rgb()] * 3)) as video:
        for frame in video.all_frames():
            draw_frame(Canvas(YuvFrame.from_image(frame.image)), signer(3), 0, None)
            assert frame.image.rgb().max() < 3


def test_planes_and_rgb_get_the_same_drawing():
    tracks, planes = signer(3, people=2), YuvFrame.from_image(BLACK)
    draw_frame(Canvas(planes), tracks, 0, None)
    grey = cv2.cvtColor(draw_tracks(tracks, BLACK, 0), cv2.COLOR_RGB2GRAY)
    assert grey.max() > 200
    assert np.abs((planes.planes[0] - 16.0) * 255 / 219 - grey).max() < 10


def test_each_hand_has_its_sides_colour_and_an_unseen_one_is_not_drawn():
    tracks = signer(3)
    for side, colour in (("left", LEFT), ("right", RIGHT)):
        picture = draw_tracks(tracks, BLACK, 0).astype(int)
        for x, y in tracks.series[HANDS[side].name].values[0, :, :2].round().astype(int):
            assert np.abs(picture[y, x] - colour).max() < 40
    drawn = {strokes.channel.name for strokes in strokes_of(tracks, 1, BLACK.size)}
    assert drawn == {"body", "face", "right_hand"}


def test_a_hands_lines_grow_with_the_hand_up_to_the_bodys_width():
    def widths(zoom):
        tracks = signer(3)
        tracks.series["right_hand"].values[:] *= zoom
        return {s.channel.name: s.width for s in strokes_of(tracks, 0, (1920, 1080))}

    assert widths(4)["right_hand"] == pytest.approx(2 * widths(2)["right_hand"])
    assert widths(0.1)["right_hand"] == 1
    assert widths(50)["right_hand"] == widths(1)["body"] > 3 * widths(1)["right_hand"]


def test_a_face_is_an_outline_that_replaces_the_eyes_and_carries_the_axes():
    tracks = signer(3)
    tracks.series["face"].values[:] += (7, 3)
    middle = [s for s in strokes_of(tracks, 0, BLACK.size) if s.colour == MIDDLE]
    assert [(len(s.lines), len(s.small_dots)) for s in middle] == [(2, 0), (63, 0)]
    ((nose, right, *_),) = axes_of(tracks, 0, None)
    np.testing.assert_allclose(nose, tracks.series["face"].values[0, 30])
    assert 10 < right[0] - nose[0] < 22


def test_points_far_outside_the_picture_do_no_harm():
    tracks = signer(3)
    tracks.series["right_hand"].values[0, 4] = 1e12
    assert draw_tracks(tracks, BLACK, 0).any()


def test_a_video_has_no_tags_but_those_that_it_is_given(tmp_path):
    for name in ("a.mp4", "a.mkv"):
        write_video(tmp_path / name, [(0, COLOURS)], (96, 64), 25, tags={"PROJECT": "Ünï"})
        with av.open(tmp_path / name) as file:
            assert file.metadata["PROJECT"] == "Ünï"
