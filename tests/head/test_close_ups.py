from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.clips import encode

import kinesic
from kinesic.core.channels import BODY
from kinesic.core.series import Series
from kinesic.head.close_ups import add_close_ups
from kinesic.head.face_estimate import FaceEstimator
from kinesic.io.pictures import read_picture, write_picture
from kinesic.io.sources import open_footage
from kinesic.tracking.options import Options

NOSE_TIP = 30


@pytest.fixture(scope="module")
def photo(shared):
    return read_picture(shared / "depth/rgbd_pair/frame_00004_rgb.png")


def close_up(photo, shift=0):
    """From brows to chin, with the nose near the middle."""
    return cv2.resize(photo[232:322, 286 + shift : 406 + shift], (320, 240))


def test_a_close_up_has_a_face_in_stills_in_video_and_live(photo, tmp_path):
    write_picture(tmp_path / "a.png", close_up(photo))
    video = encode(tmp_path / "a.mp4", [close_up(photo, frame // 3) for frame in range(15)])
    noses = [
        *kinesic.track_body(tmp_path / "a.png", face=True).face.xy[:, 0, NOSE_TIP],
        *kinesic.track_body(video, face=True).face.xy[:, 0, NOSE_TIP],
        kinesic.BodyTracker(face=True).update(close_up(photo))[0].series["face"].values[NOSE_TIP],
    ]
    assert np.abs(np.subtract(noses, (160, 120))).max() < 45


def test_a_face_that_is_cheek_to_cheek_with_a_bodys_is_somebody_else(photo, tmp_path):
    picture = photo.copy()
    picture[215:330, 386:470] = photo[215:330, 304:388]
    write_picture(tmp_path / "a.png", picture)
    noses = kinesic.track_body(tmp_path / "a.png", face=True).face.xy[0, :, NOSE_TIP, 0]
    assert sorted(noses) == pytest.approx([346, 428], abs=12)


def test_a_small_face_does_not_stand_in_for_a_body_that_is_lost(photo, tmp_path):
    video = encode(tmp_path / "a.mp4", [np.roll(photo, frame, axis=1) for frame in range(16)])
    tracks = kinesic.track_body(video, face=True)
    assert tracks.series[BODY.name].is_seen.all()

    def faces_without_bodies(rows):
        series = {name: held.copy() for name, held in tracks.series.items()}
        for held in series.values():
            held[rows] = Series.empty(held.channel)
        with open_footage(video, None, False) as recording:
            lost = replace(tracks, series=series)
            return add_close_ups(recording, lost, FaceEstimator.open(), Options()).face

    assert np.isnan(faces_without_bodies(np.s_[4:]).xy[4:]).all()
    np.testing.assert_allclose(faces_without_bodies(np.s_[:]).xy, tracks.face.xy, atol=4)
