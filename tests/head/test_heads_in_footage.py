import csv
import json
import struct

import cv2
import numpy as np
import pytest
from support.clips import RATE, encode
from support.commands import assert_refused
from support.commands import kinesic as command
from support.resume import Stop

import kinesic
from kinesic.core.rotation import angle_between, from_angles
from kinesic.head.face_finder import FaceFinder
from kinesic.io.pictures import read_picture, write_picture
from kinesic.io.sources import open_footage
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.run import Watcher
from kinesic.models.model import Model
from kinesic.results.draw import axes_of

CAMERA = kinesic.Camera(517.679, 517.679, 320, 240.5)
NOSE_TIP, FACE_CENTRE = 30, (346, 276)


@pytest.fixture(scope="module")
def pair(shared):
    return shared / "depth/rgbd_pair"


@pytest.fixture(scope="module")
def photo(pair):
    return read_picture(pair / "frame_00004_rgb.png")


def rolled(photo, degrees, zoom=1.0, size=(320, 240)):
    """The face in the middle of a picture, turned clockwise."""
    matrix = cv2.getRotationMatrix2D(FACE_CENTRE, -degrees, zoom)
    matrix[:, 2] += np.divide(size, 2) - FACE_CENTRE
    return cv2.warpAffine(photo, matrix, size)


ROLLS = np.clip(np.arange(24) - 11, 0, None) * 2.5


@pytest.fixture(scope="module")
def tilt(photo, tmp_path_factory):
    """A head that rests, and then tilts by `ROLLS`."""
    pictures = [rolled(photo, roll + 0.01 * frame) for frame, roll in enumerate(ROLLS)]
    return encode(tmp_path_factory.mktemp("tilt") / "tilt.mp4", pictures)


def test_colour_has_the_axes_and_the_origin_of_depth(pair):
    truth = np.loadtxt(pair / "frame_00004_pose.txt")
    heads = kinesic.track_head(pair / "frame_00004_rgb.png", intrinsics=CAMERA)
    assert angle_between(heads.rotation[0, 0], truth[:3]) < 8
    # The colour camera is some centimetres from the depth camera, whose frame the truth is in.
    assert np.abs(heads.position[0, 0] - truth[3]).max() < 70
    # The folder's depth.cal is not this camera's.
    assert np.isnan(kinesic.track_head(pair / "frame_00004_rgb.png").position).all()
    assert list(kinesic.track_head(pair).series) == ["head_position", "head"]


def test_with_intrinsics_the_pose_turns_with_the_camera(photo):
    turn = from_angles(-22, 8, 0)
    view = cv2.warpPerspective(
        photo, CAMERA.matrix @ turn @ np.linalg.inv(CAMERA.matrix), photo.shape[1::-1]
    )
    (ahead,), (aside,) = (kinesic.HeadTracker(CAMERA).update(rgb) for rgb in (photo, view))
    assert angle_between(aside.rotation, turn @ ahead.rotation) < 5
    assert np.linalg.norm(aside.position - turn @ ahead.position) < 70
    (pictured,) = kinesic.HeadTracker().update(view)
    assert angle_between(pictured.rotation, aside.rotation) > 15


def test_a_zeroed_video_in_each_format(tilt, tmp_path):
    heads = kinesic.track_head(tilt, zero=(0, 10 / RATE))
    turned = angle_between(heads.rotation[:, 0], np.eye(3))
    np.testing.assert_allclose(turned, ROLLS, atol=3.5)
    assert heads.angles[-1, 0, 2] == pytest.approx(ROLLS[-1], abs=4)
    assert np.isnan(heads.position).all()
    # The axes are drawn as the head is pictured, whatever the zero.
    unzeroed = kinesic.track_head(tilt)
    np.testing.assert_allclose(axes_of(heads, 23, None), axes_of(unzeroed, 23, None), atol=0.1)
    for name in ("a.csv", "a.npz"):
        heads.save(tmp_path / name)
        loaded = kinesic.load(tmp_path / name)
        assert type(loaded) is kinesic.HeadTracks
        np.testing.assert_allclose(loaded.angles, heads.angles, atol=0.02)
        np.testing.assert_allclose(loaded.face.xy, heads.face.xy, atol=0.01)
    heading = (tmp_path / "a.csv").read_text().partition("\n")[0]
    assert heading.startswith("frame,time,person,x,y,z,yaw,pitch,roll,confidence,face_0_x,")
    heads.save(tmp_path / "openface.csv", format="openface")
    *_, last = csv.DictReader((tmp_path / "openface.csv").read_text().splitlines())
    assert (last["success"], last["pose_Tz"]) == ("1", "")
    assert float(last["x_30"]) == pytest.approx(heads.face.xy[-1, 0, NOSE_TIP, 0], abs=0.1)


def test_infrared_in_16_bits_takes_its_folders_intrinsics(photo, tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), photo[..., 0].astype(np.uint16) * 4)
    (tmp_path / "intrinsics.json").write_text('{"fx": 518, "fy": 518, "cx": 320, "cy": 240}')
    heads = kinesic.track_head(tmp_path)
    assert heads.position[0, 0, 2] == pytest.approx(882, rel=0.1)
    assert heads.face.xy[0, 0, NOSE_TIP] == pytest.approx(FACE_CENTRE, abs=15)


def test_a_camera_on_its_side_gives_a_rolled_head(photo, tmp_path):
    write_picture(tmp_path / "a.png", rolled(photo, 0))
    write_picture(tmp_path / "b.png", rolled(photo, 90))
    upright, turned = (kinesic.track_head(tmp_path / f"{n}.png").rotation[0, 0] for n in "ab")
    assert angle_between(turned, from_angles(0, 0, 90) @ upright) < 4


def test_an_empty_room_has_nobody(photo, tmp_path):
    video = encode(tmp_path / "a.mp4", [photo[:180, x : x + 320].copy() for x in range(0, 60, 4)])
    assert np.isnan(kinesic.track_head(video, zero=True).confidence).all()


def test_the_night_driver(shared):
    heads = kinesic.track_head(shared / "cases/night_driver.mp4")
    assert heads.people.tolist() == [0]
    assert np.isfinite(heads.confidence).mean() > 0.95


@pytest.mark.parametrize("name", ["grey.png", "jet.png", "turbo.jpg", "depth.jpg"])
def test_pictures_of_depth_are_refused(pair, tmp_path, name):
    depth = cv2.imread(str(pair / "frame_00004_depth.png"), cv2.IMREAD_UNCHANGED)
    grey = cv2.convertScaleAbs(depth, alpha=255 / depth.max())
    maps = {"jet.png": cv2.COLORMAP_JET, "turbo.jpg": cv2.COLORMAP_TURBO}
    shown = cv2.applyColorMap(grey, maps[name]) if name in maps else grey
    cv2.imwrite(str(tmp_path / name), shown)
    with pytest.raises(kinesic.KinesicError, match="lost the distances"):
        kinesic.track_head(tmp_path / name, intrinsics=CAMERA)
    with pytest.raises(kinesic.KinesicError, match="lost the distances"):
        kinesic.HeadTracker(CAMERA).update(shown[..., ::-1] if name in maps else shown)


def test_what_only_depth_can_do_is_refused(tilt):
    with pytest.raises(kinesic.KinesicError, match="lost the distances"):
        kinesic.track_head(tilt, depth_unit=1)
    with pytest.raises(kinesic.KinesicError, match="only depth sensors"):
        kinesic.track_head([tilt, tilt])
    assert_refused(command("head", tilt, "--intrinsics", "900,900,960,540", cwd=tilt.parent), "fit")


def test_a_run_resumes(tilt, tmp_path, chunks_worked):
    job, output = HeadJob((tilt,)), tmp_path / "a.csv"
    assert (chunks_worked(job, output, Stop()), chunks_worked(job, output, Watcher())) == (1, 0)


def test_batch_attention_and_opentrack_take_colour(tilt, tmp_path, receiver):
    assert command("batch", "head", tilt.parent, "-o", tmp_path).returncode == 0
    result = command("attention", tmp_path / "tilt.csv", "--summary", "s.csv", cwd=tmp_path)
    (row,) = csv.DictReader((tmp_path / "s.csv").read_text().splitlines())
    assert (result.returncode, row["blinks"]) == (0, "0")
    result = command("live", tilt, "--json", "--opentrack", receiver.getsockname()[1])
    (last,) = json.loads(result.stdout.splitlines()[-1])["people"]
    assert (last["z"], last["roll"] > 15) == (None, True)
    packet = struct.unpack("<6d", receiver.recv(99))
    assert packet[:3] == (0, 0, 0)


def test_the_finder_sees_faces_from_tiny_to_filling(photo, tmp_path):
    picture = np.full((1080, 1920, 3), 120, np.uint8)
    picture[100:160, 1500:1560] = rolled(photo, 0, 0.16, (60, 60))
    picture[:, :1080] = rolled(photo, 0, 11, (1080, 1080))
    write_picture(tmp_path / "a.bmp", picture)
    (frame,) = open_footage(tmp_path / "a.bmp", None, True).all_frames()
    boxes = FaceFinder(Model.open("face-finder"))(frame.image, smallest_pixels=12).boxes
    for centre, side in (((1530, 130), 14), ((540, 540), 950)):
        nearest = boxes[np.abs(boxes - (*centre, side)).sum(axis=1).argmin()]
        assert nearest == pytest.approx([*centre, side], abs=0.35 * side)
