"""The formats that have no times, no identities, or columns for everybody in every frame."""

import json
import struct

import numpy as np
import pandas
import pytest
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions
from pose_format.utils.openpose import load_openpose_directory
from support.clips import demo_pictures, encode, read_all
from support.commands import kinesic as command
from support.tracks import bodies, crowd, standing

import kinesic
from kinesic.analysis.measures import events_of
from kinesic.analysis.motion import Motion
from kinesic.core.skeleton import JOINTS, WRISTS
from kinesic.synth.gesture_clip import minimum_jerk


def test_a_pose_from_variable_rate_video_keeps_every_frame_and_the_whole_movement(tmp_path):
    time = np.r_[0:80:4, 80:110, 110:190:4] / 60
    xy = standing(70)
    xy[:, WRISTS[0], 1] -= 150 * minimum_jerk(np.clip(time - 1, 0, 1))
    (written := bodies(time, xy)).save(tmp_path / "a.pose")
    pose = Pose.read((tmp_path / "a.pose").read_bytes())
    np.testing.assert_allclose(
        pose.body.data[np.round(time * pose.body.fps).astype(int), 0], xy, atol=0.01
    )
    (before,), (after,) = (
        [event for event in events_of(Motion(tracks, 0)) if event.label == "movement"]
        for tracks in (written, kinesic.load(tmp_path / "a.pose"))
    )
    np.testing.assert_allclose([after.start, after.end], [before.start, before.end], atol=0.07)


@pytest.fixture(scope="module", params=["a.ts", "a.mp4"])
def damaged(request, tmp_path_factory):
    """A video, and tracks of its frames that can be decoded, whose nose's x is their time."""
    path = tmp_path_factory.mktemp("damaged") / request.param
    data = encode(path, demo_pictures(), options={"bf": "0"}).read_bytes()
    start, end = (int(share * len(data)) // 188 * 188 for share in (0.42, 0.48))
    path.write_bytes(data[:start] + bytes((end - start) * (path.suffix == ".mp4")) + data[end:])
    time = read_all(path)[0]
    assert len(time) < 148 < round(25 * time[-1])
    xy = standing(len(time))
    xy[:, 0, 0] = time
    return path, bodies(time, xy).with_metadata(damage=("damaged data",))


def test_deeplabcuts_rows_count_the_lost_frames(tmp_path, damaged):
    video, tracks = damaged
    if video.suffix == ".ts":
        # Our CSV says nothing of damage, but a transport stream shows it without being decoded.
        tracks.save(tmp_path / "ours.csv")
        options = "--recording", video, "--format", "deeplabcut", "-o", "a.csv"
        command("convert", "ours.csv", *options, cwd=tmp_path)
    else:
        tracks.save(tmp_path / "a.csv", format="deeplabcut")
    nose = pandas.read_csv(tmp_path / "a.csv", header=[0, 1, 2]).iloc[:, 1]
    assert (len(nose), nose.count()) == (150, len(tracks.time))
    np.testing.assert_allclose(nose.dropna(), nose.dropna().index / 25)


@pytest.mark.parametrize("form", ["deeplabcut", "openpose"])
@pytest.mark.parametrize("counts_lost_frames", [True, False])
def test_times_from_a_damaged_recording(tmp_path, damaged, form, counts_lost_frames):
    video, tracks = damaged
    tracks = tracks if counts_lost_frames else tracks.with_metadata(damage=())
    tracks.save(path := tmp_path / ("a.csv" if form == "deeplabcut" else "a"), format=form)
    read = kinesic.load(path, recording=video)
    seen = read.row_is_seen
    np.testing.assert_allclose(
        [read.time[seen], read.xy[seen, 0, 0, 0]], [tracks.time] * 2, atol=1e-5
    )


@pytest.mark.parametrize(("name", "form"), [("a.pose", "pose"), ("a.csv", "deeplabcut")])
def test_a_crowd_costs_only_those_in_view_at_once(tmp_path, name, form):
    (tracks := crowd(40)).save(tmp_path / name, format=form)
    read = kinesic.load(tmp_path / name, fps=25)
    assert len(read.people) == 4
    ours, theirs = (
        sorted(zip(t.row_frame, *t.series["body"].values[:, 0].round(1).T, strict=True))
        for t in (tracks, read)
    )
    np.testing.assert_allclose(theirs, ours, atol=0.11)
    # Each passer-by has a height of their own, and none follows another at once.
    assert np.nanmax(np.abs(np.diff(read.xy[:, :, 0, 1], axis=0))) == 0


@pytest.fixture
def unordered(tmp_path):
    """OpenPose's folder of two who cross, with the larger one hidden for a while."""
    rng, time = np.random.default_rng(0), np.arange(150) / 25
    walk = np.outer(time - 3, (90, 0))[:, None]
    people = rng.normal([standing(150, 101) + walk, standing(150, 99) - walk], 2).round(2)
    people[0, 20:45] = people[1, 100:110, WRISTS] = np.nan
    (tracks := bodies(time, *people)).save(tmp_path / "json", format="openpose")
    for file in sorted((tmp_path / "json").iterdir()):
        listed = [p | {"person_id": [-1]} for p in json.loads(file.read_text())["people"]]
        listed = [p for p in rng.permutation(listed) if any(p["pose_keypoints_2d"])]
        file.write_text(json.dumps({"people": listed}))
    return tracks


@pytest.mark.parametrize("form", ["json", "old key", "pose"])
def test_openposes_people_are_linked(tmp_path, unordered, form):
    path = tmp_path / "json"
    for file in path.iterdir() if form == "old key" else ():
        file.write_text(file.read_text().replace("_keypoints_2d", "_keypoints"))
    if form == "pose":
        pose = load_openpose_directory(str(path), fps=25, width=640, height=360)
        with open(path := tmp_path / "a.pose", "wb") as file:
            pose.write(file)
    np.testing.assert_allclose(kinesic.load(path, fps=25).xy, unordered.xy[:, ::-1], atol=0.01)


def test_holistics_guesses_outside_the_picture_are_dropped(tmp_path):
    names = [*map(str.upper, JOINTS), "LEFT_KNEE"]
    component = PoseHeaderComponent("POSE_LANDMARKS", names, [(0, 1)], [(0, 0, 0)], "XYZC")
    header = PoseHeader(0.2, PoseHeaderDimensions(640, 240, 0), [component])
    xyz = np.pad(standing(3), ((0, 0), (0, 1), (0, 1)))[:, None]
    with open(tmp_path / "a.pose", "wb") as file:
        Pose(header, NumPyPoseBody(25, xyz, np.full(xyz.shape[:-1], 0.4))).write(file)
    expected = np.where(standing(3)[..., 1:] > 240, np.nan, standing(3))
    assert 0 < np.isnan(expected).mean() < 0.5
    np.testing.assert_allclose(kinesic.load(tmp_path / "a.pose").xy[:, 0], expected, atol=1e-3)


def test_a_real_pose_of_version_0(shared):
    path = shared / "formats/openpose_v0.pose"
    theirs, ours = Pose.read(path.read_bytes()), kinesic.load(path)
    wrist = theirs.body.data[:, 0, theirs.header.components[0].points.index("LWrist")]
    np.testing.assert_allclose(ours.xy[:, 0, WRISTS[0]], wrist.filled(np.nan))
    assert ours.time[1] == pytest.approx(1 / theirs.body.fps, abs=1e-6)


def test_version_0_keeps_its_ids_and_must_be_whole(tmp_path):
    data = struct.pack("<f4H", 0, 640, 360, 0, 1) + b"\1\0a\3\0XYC\1\0\0\0\0\0\4\0Nose"
    data += struct.pack("<2H", 25, 3) + struct.pack("<Hh3fh3f", 2, 7, 1, 2, 1, 0, 3, 4, 1)
    data += struct.pack("<HHh3f", 0, 1, 7, 5, 6, 1)
    (path := tmp_path / "a.pose").write_bytes(data)
    np.testing.assert_equal(kinesic.load(path).xy[:, :, 0, 0], [[3, 1], [np.nan] * 2, [np.nan, 5]])
    path.write_bytes(data[:-3])
    with pytest.raises(kinesic.KinesicError, match="not a whole"):
        kinesic.load(path)
