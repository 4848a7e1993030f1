import numpy as np
import pytest
from support.clips import demo_pictures, encode

from kinesic.io.frame_files import PictureFiles
from kinesic.io.pictures import write_picture
from kinesic.io.video import VideoFile
from kinesic.tracking.some_frames import SomeFrames


def shown(recording):
    frames = list(recording.all_frames())
    np.testing.assert_allclose([frame.time for frame in frames], recording.times)
    return [at for at, frame in enumerate(frames) if frame.image is not None]


@pytest.mark.parametrize(("singly", "expected"), [(True, [101]), (False, [100, 101, 102])])
def test_of_picture_files_only_the_wanted_are_read(tmp_path, singly, expected):
    write_picture(file := tmp_path / "a.png", np.zeros((8, 8), np.uint8))
    pictures = PictureFiles(tmp_path, [file] * 103, np.arange(103) / 25)
    assert shown(SomeFrames(pictures, pictures.times[[101]], singly)) == expected


def test_a_video_is_read_in_whole_chunks(tmp_path):
    with VideoFile(encode(tmp_path / "a.mp4", demo_pictures() * 2)) as video:
        read = shown(SomeFrames(video, video.times[[-1]], singly=True))
        assert 1 < len(read) < len(video.times) / 2
        assert read[-1] == len(video.times) - 1
