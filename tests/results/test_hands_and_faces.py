"""Hands and faces in each format, and from other trackers, with the other side's own library."""

import json
from dataclasses import replace

import numpy as np
import pandas
import pytest
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions
from pose_format.pose_visualizer import PoseVisualizer
from pose_format.utils import generic
from pose_format.utils.openpose import load_openpose_directory
from support.signer import RATE, signer
from support.tracks import heads

import kinesic
from kinesic.core.face import EXPRESSION, FACE_MIRROR
from kinesic.core.hand import HAND_POINTS
from kinesic.core.skeleton import WRISTS
from kinesic.io.archive import read_archive

SIDES = ("left", "right")


@pytest.fixture
def tracks():
    return signer(6, people=2)


def assert_same_points(read, written, names=("body", "left_hand", "right_hand", "face"), axes=2):
    for name in names:
        ours, theirs = written.dense(name), read.dense(name)
        np.testing.assert_allclose(theirs.values[..., :axes], ours.values[..., :axes], atol=0.006)
        np.testing.assert_allclose(theirs.confidence, ours.confidence, atol=0.001)


def as_pose(tracks, path):
    tracks.save(path)
    return Pose.read(path.read_bytes())


def points_of(pose, component):
    return pose.get_components([component]).body.data.filled(np.nan)


def save_pose(pose, path):
    with open(path, "wb") as file:
        pose.write(file)
    return path


def test_the_columns_are_the_documented_ones(tracks):
    names = list(tracks.to_dataframe().columns)
    hands = [f"{s}_{p}_{a}" for s in SIDES for p in HAND_POINTS for a in ("x", "y", "z", "conf")]
    face = [f"face_{number}_{axis}" for number in range(68) for axis in "xy"]
    rest = ["face_conf", "head_yaw", "head_pitch", "head_roll", *EXPRESSION.labels, "nose_filled"]
    assert names[36 : names.index("nose_filled") + 1] == hands + face + rest
    assert names[-3:] == ["right_little_tip_filled", "face_filled", "shot"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz"])
def test_our_formats_hold_every_channel(tracks, tmp_path, suffix):
    tracks.save(path := tmp_path / f"a.{suffix}")
    read = kinesic.load(path)
    assert read.channels == tracks.channels
    assert_same_points(read, tracks, axes=3)
    np.testing.assert_allclose(read.face.angles, tracks.face.angles, atol=0.006)
    np.testing.assert_allclose(read.face.signals["frown"], tracks.face.signals["frown"], atol=6e-4)
    np.testing.assert_allclose(read.dense("head").confidence, tracks.face.confidence, atol=6e-4)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_heads_own_columns_are_still_read(tmp_path, suffix):
    heads([0.0, 0.1], [(10, 20, 30)] * 2).save(path := tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(kinesic.load(path).angles[:, 0], [(10, 20, 30)] * 2, atol=1e-3)


def test_a_face_keeps_its_confidence_if_a_point_is_missing(tracks, tmp_path):
    face = tracks.series["face"]
    face.values[:, -1] = face.confidence[:, -1] = np.nan
    tracks.save(tmp_path / "a.csv")
    assert_same_points(kinesic.load(tmp_path / "a.csv"), tracks)


def test_one_empty_signal_leaves_the_others(tracks, tmp_path):
    signals = tracks.series["expression"].values
    signals[:, 0] = np.nan
    tracks.save(tmp_path / "a.csv")
    read = kinesic.load(tmp_path / "a.csv").series["expression"]
    np.testing.assert_allclose(read.values, signals, atol=6e-4)


def test_an_archive_stores_a_shared_confidence_once_and_loses_nothing(tracks, tmp_path):
    for shape in [(12,), (12, 68)]:
        tracks.save(path := tmp_path / "a.npz", overwrite=True)
        header, arrays = read_archive(path)
        assert (header["version"], arrays["face_confidence"].shape) == (3, shape)
        assert kinesic.load(path) == tracks
        tracks.series["face"].confidence[11, 30] = 1
    signer(2, face=False).save(path, overwrite=True)
    assert read_archive(path)[0]["version"] == 2


def test_pose_has_holistics_components(tracks, tmp_path):
    pose = as_pose(tracks, tmp_path / "a.pose")
    assert [(c.name, c.format, len(c.points)) for c in pose.header.components] == [
        ("POSE_LANDMARKS", "XYZC", 33),
        ("FACE_LANDMARKS", "XYZC", 468),
        ("LEFT_HAND_LANDMARKS", "XYZC", 21),
        ("RIGHT_HAND_LANDMARKS", "XYZC", 21),
    ]
    index = pose.header.get_point_index
    assert [index("POSE_LANDMARKS", f"LEFT_{j}") for j in ("EYE", "WRIST", "HIP")] == [2, 15, 23]
    assert index("LEFT_HAND_LANDMARKS", "RING_FINGER_TIP") == 33 + 468 + 16
    hand = points_of(pose, "LEFT_HAND_LANDMARKS")
    np.testing.assert_array_equal(hand[..., :2], tracks.left_hand.xy)
    np.testing.assert_allclose(hand[..., 2] * 640, tracks.left_hand.z, atol=1e-4)
    assert_same_points(kinesic.load(tmp_path / "a.pose"), tracks, axes=3)


@pytest.mark.parametrize("face", [False, True])
def test_pose_formats_tools_work(tmp_path, face):
    tracks = signer(6, face=face)
    tracks.series["left_hand"].values[..., 0] += 4
    pose = generic.correct_wrists(as_pose(tracks, tmp_path / "a.pose"))
    wrist = pose.body.data[:, 0, pose.header.get_point_index("POSE_LANDMARKS", "LEFT_WRIST"), 0]
    np.testing.assert_allclose(wrist - tracks.xy[:, 0, WRISTS[0], 0], [4, 0, 4, 4, 4, 4], atol=1e-4)
    pose = generic.pose_hide_legs(generic.reduce_holistic(pose))
    assert pose.header.total_points() == 8 + 128 * face + 42
    picture = next(PoseVisualizer(pose, thickness=2).draw())
    for x, y in [tracks.right_hand.xy[0, 0, 8], *(tracks.face.xy[0, 0, [8, 54]] if face else ())]:
        assert picture[round(y), round(x)].min() < 150
    pose.normalize()
    assert abs(pose.body.data[0, 0, 0, 0] - pose.body.data[0, 0, 1, 0]) == pytest.approx(1, 0.01)
    with np.errstate(invalid="ignore"):
        generic.normalize_hands_3d(pose)
    np.testing.assert_allclose(pose.body.data[:, 0, -21 + 9], [(0, -1, 0)] * 6, atol=1e-3)


def test_the_meshs_contours_run_through_our_points(tracks, tmp_path):
    mesh = points_of(as_pose(tracks, tmp_path / "a.pose"), "FACE_LANDMARKS")[..., :2]
    face = tracks.face.xy
    np.testing.assert_array_equal(mesh[:, :, [33, 263, 152, 13]], face[:, :, [36, 45, 8, 62]])
    np.testing.assert_allclose(mesh[:, :, 159], face[:, :, 37:39].mean(axis=2), atol=1e-3)
    assert np.isnan(mesh[:, :, 10]).all()


def test_the_meshs_vertices_are_those_of_our_points(shared, tracks):
    fitted = json.loads((shared / "faces/mediapipe_68.json").read_text())
    (layout,) = (x for x in tracks.channels[3].skeleton.layouts if x.group == "FACE_LANDMARKS")
    mesh = np.array(fitted["mean_mesh"])[:, :2]
    ours, nearest = mesh[list(map(int, layout.labels))], mesh[fitted["nearest"]]
    eyes = np.linalg.norm(ours[36] - ours[45])
    assert np.linalg.norm(ours - nearest, axis=1).max() < 0.15 * eyes
    assert np.abs(ours[list(FACE_MIRROR)] * (-1, 1) - ours).max() < 0.02 * eyes


@pytest.mark.parametrize("z_unit", [1, 640])
def test_holistics_hands_are_read_in_pixels(tracks, tmp_path, z_unit):
    pose = as_pose(tracks, tmp_path / "a.pose")
    pose.body.data[..., 2] *= z_unit
    read = kinesic.load(save_pose(generic.reduce_holistic(pose), tmp_path / "theirs.pose"))
    assert_same_points(read, tracks, ("left_hand", "right_hand"), axes=3)
    np.testing.assert_array_equal(read.face.xy[:, :, 36:], tracks.face.xy[:, :, 36:])


def test_only_holistics_joints_outside_the_picture_are_dropped(tracks, tmp_path):
    pose = as_pose(tracks.with_metadata(size=(640, 240)), tmp_path / "a.pose")
    assert_same_points(kinesic.load(tmp_path / "a.pose"), tracks)
    pose.body.confidence = np.maximum(pose.body.confidence, np.arange(543) < 33)
    assert np.isnan(kinesic.load(save_pose(pose, tmp_path / "b.pose")).xy[:, :, -1]).all()


@pytest.mark.parametrize("face", [False, True])
def test_openpose(tmp_path, face):
    (tracks := signer(6, face=face)).save(folder := tmp_path / "json", format="openpose")
    pose = load_openpose_directory(str(folder), fps=RATE, width=640, height=360)
    for side, hand in zip(SIDES, (tracks.left_hand, tracks.right_hand), strict=True):
        np.testing.assert_allclose(points_of(pose, f"hand_{side}_keypoints_2d"), hand.xy, atol=1e-3)
    names = ["body", "left_hand", "right_hand", *["face"] * face]
    read = kinesic.load(folder, fps=RATE)
    assert list(read.series) == names
    assert_same_points(read, tracks, names)
    assert_same_points(kinesic.load(save_pose(pose, tmp_path / "137.pose")), tracks, names)


def test_a_hand_that_comes_late_in_openposes_files_is_read(tmp_path):
    tracks = signer(300, face=False)
    hand = tracks.series["left_hand"]
    hand.values[:290] = hand.confidence[:290] = np.nan
    tracks.save(tmp_path / "json", format="openpose")
    read = kinesic.load(tmp_path / "json", fps=RATE)
    assert list(read.series) == list(tracks.series)
    assert_same_points(read, tracks, tracks.series)


@pytest.mark.parametrize("kind", ["coco_wholebody_133", "alphapose_133", "alphapose_136"])
def test_whole_body_poses_are_read_and_stay_without_depth(tmp_path, kind):
    components = generic.get_standard_components_for_known_format(kind)
    header = PoseHeader(0.2, PoseHeaderDimensions(640, 360, 0), components)
    xy = np.random.default_rng(0).uniform(50, 300, (3, 1, header.total_points(), 2)).round(2)
    pose = Pose(header, NumPyPoseBody(RATE, xy, np.ones(xy.shape[:-1])))
    read = kinesic.load(save_pose(pose, tmp_path / "a.pose"))
    for name in ("b.csv", "b.pose"):
        read.save(tmp_path / name)
        again = kinesic.load(tmp_path / name)
        ours = np.concatenate([again.face.xy, again.left_hand.xy, again.right_hand.xy], axis=2)
        np.testing.assert_allclose(ours, xy[:, :, -110:], atol=1e-3)
        assert np.isnan(again.left_hand.z).all()


def test_a_lone_hand_is_written_beside_an_empty_one(tracks, tmp_path):
    lone = replace(tracks, series={name: tracks.series[name] for name in ("body", "right_hand")})
    pose = generic.correct_wrists(as_pose(lone, tmp_path / "a.pose"))
    assert np.isnan(points_of(pose, "LEFT_HAND_LANDMARKS")).all()
    assert_same_points(kinesic.load(tmp_path / "a.pose"), lone, lone.series, axes=3)


def test_a_pose_with_only_mediapipes_hands_is_read(tmp_path):
    labels = as_pose(signer(2), tmp_path / "a.pose").header.components[-1].points
    component = PoseHeaderComponent("RIGHT_HAND_LANDMARKS", labels, [(0, 1)], [(0, 0, 0)], "XYC")
    xy = signer(2).right_hand.xy
    header = PoseHeader(0.2, PoseHeaderDimensions(640, 360, 0), [component])
    pose = Pose(header, NumPyPoseBody(RATE, xy, np.ones(xy.shape[:-1])))
    read = kinesic.load(save_pose(pose, tmp_path / "b.pose"))
    np.testing.assert_array_equal(read.right_hand.xy, xy)


def test_coco_whole_body(tmp_path):
    from pycocotools.coco import COCO

    (tracks := signer(2, face=False)).save(tmp_path / "a.json")
    truth = COCO()
    truth.dataset = {"info": {}, "images": [{"id": 0}, {"id": 1}], "categories": [{"id": 1}]}
    truth.createIndex()
    first, second = truth.loadRes(str(tmp_path / "a.json")).anns.values()
    keys = ("keypoints", "foot_kpts", "face_kpts", "lefthand_kpts", "righthand_kpts")
    assert [len(first[key]) for key in keys] == [51, 18, 204, 63, 63]
    hand = np.reshape(first["lefthand_kpts"], (21, 3))
    np.testing.assert_allclose(hand[:, :2], tracks.left_hand.xy[0, 0], atol=1e-3)
    assert (first["lefthand_score"], second["lefthand_score"], first["face_score"]) == (0.7, 0, 0)
    assert first["wholebody_score"] == round((11 * 0.875 + 42 * 0.7) / 53, 3)


@pytest.mark.slow
def test_deeplabcut(tracks, tmp_path):
    from movement.io import load_poses, save_poses

    tracks.save(tmp_path / "a.csv", format="deeplabcut")
    theirs = load_poses.from_dlc_file(tmp_path / "a.csv", fps=RATE)
    tip = theirs.position.sel(keypoints="left_index_tip").transpose("time", "individuals", "space")
    np.testing.assert_allclose(tip, tracks.left_hand.xy[:, :, 8], atol=0.006)
    save_poses.to_dlc_file(theirs, tmp_path / "theirs.csv", split_individuals=False)
    assert_same_points(kinesic.load(tmp_path / "theirs.csv", fps=RATE), tracks)


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("LeftIndexTip", "index_tip"),
        ("LEFT_PINKY_MCP", "little_mcp"),
        ("left_hand_ring_finger_dip", "ring_dip"),
        ("left_forefinger2", "index_pip"),
        ("L_hand_4", "thumb_tip"),
    ],
)
def test_other_names_of_a_hands_points(tmp_path, name, point):
    text = f"scorer,s,s,s\nbodyparts,{name},{name},{name}\ncoords,x,y,likelihood\n0,1,2,0.5\n"
    (tmp_path / "a.csv").write_text(text)
    hand = kinesic.load(tmp_path / "a.csv", fps=RATE).left_hand
    assert np.isfinite(hand.confidence[0, 0]).tolist() == [p == point for p in HAND_POINTS]


def test_openface_has_the_landmarks(tracks, tmp_path):
    tracks.save(tmp_path / "a.csv", format="openface")
    table = pandas.read_csv(tmp_path / "a.csv")
    assert list(table.columns[10:]) == ["pose_Rz", *(f"{a}_{n}" for a in "xy" for n in range(68))]
    xy = table.iloc[:, 11:].to_numpy().reshape(6, 2, 2, 68).swapaxes(2, 3)
    np.testing.assert_allclose(xy, tracks.face.xy, atol=0.006)
