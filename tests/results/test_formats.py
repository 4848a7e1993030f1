"""Each format, read by the other side's own library."""

import json
from dataclasses import replace

import numpy as np
import pandas
import pytest
from scipy.spatial.transform import Rotation
from support.commands import kinesic as command
from support.tracks import bodies, heads, standing

import kinesic
from kinesic.core.skeleton import COCO_JOINTS, JOINTS
from kinesic.results.corrections.edit import moved, swapped
from kinesic.results.corrections.file import write_corrections
from kinesic.results.corrections.find import Corrections

LEFT_WRIST = JOINTS.index("left_wrist")


@pytest.fixture
def tracks():
    rng = np.random.default_rng(0)
    people = (standing(12) + rng.normal(0, 3, (2, 12, 11, 2))).round(2)
    people[1] += 150
    people[0, 3, LEFT_WRIST] = people[0, 5] = np.nan
    return bodies(np.arange(12) / 25, *people, filled=np.eye(12, 11, 1, bool))


@pytest.fixture
def turning():
    angles = np.random.default_rng(0).uniform(-60, 60, (9, 3)).round(2)
    angles[4] = np.nan
    return heads(np.arange(9) / 30, angles)


def assert_same(read, written, names=("time", "confidence", "filled", "shot", "people")):
    for name in (*names, "xy" if hasattr(written, "xy") else "rotation"):
        np.testing.assert_allclose(getattr(read, name), getattr(written, name), atol=1e-3)


SAVED_AS = {
    "plain": lambda text: text,
    "old Mac": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs and a title": lambda text: (
        "\ufeffMy tracks\n\n" + text.replace(",", "\t").upper() + "\t\t\n"
    ),
    "quoted": lambda text: (
        '"' + text.strip().replace(",", '","').replace("\n", '"\n"').replace(".", ",") + '"'
    ),
    "sorted": lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_our_csv_survives_a_spreadsheet(tmp_path, tracks, turning, how):
    for written in (tracks, turning):
        written.save(path := tmp_path / f"{written.main_channel}.csv")
        path.write_text(SAVED_AS[how](path.read_text()), newline="")
        assert_same(kinesic.load(path), written)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\n1,0.04", "\n0,0.04", "two rows"),
        ("\n2,0.08", "\n2,0.01", "backwards"),
        ("\n3,0.12", "\n3,x", "line 8"),
    ],
)
def test_a_spoilt_csv_names_its_fault(tmp_path, tracks, old, new, cause):
    tracks.save(path := tmp_path / "a.csv")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(kinesic.KinesicError, match=cause):
        kinesic.load(path)


def test_parquet(tmp_path, tracks, turning):
    for written in (tracks, turning):
        written.save(path := tmp_path / f"{written.main_channel}.parquet")
        pandas.testing.assert_frame_equal(pandas.read_parquet(path), written.to_dataframe())
        assert_same(kinesic.load(path), written)
        assert kinesic.load(path).metadata == written.metadata


def test_pose(tmp_path, tracks):
    from pose_format import Pose

    tracks.save(tmp_path / "a.pose")
    pose = Pose.read((tmp_path / "a.pose").read_bytes())
    assert (pose.body.fps, pose.header.dimensions.width) == (pytest.approx(25), 640)
    np.testing.assert_array_equal(pose.body.data.filled(np.nan), tracks.xy)
    with open(tmp_path / "theirs.pose", "wb") as file:
        pose.write(file)
    assert_same(kinesic.load(tmp_path / "theirs.pose"), tracks, ("time", "confidence"))
    shoulders = pose.normalize().body.data[:, :, 3:5]
    assert np.ma.sqrt(np.square(np.diff(shoulders, axis=2)).sum(axis=-1)).mean() == pytest.approx(
        1, 0.01
    )


def test_pose_is_resampled_from_the_recordings_start(tmp_path):
    time = np.r_[10:20, 40:50] / 25
    bodies(time, standing(20) + time[:, None, None]).save(tmp_path / "a.pose")
    read = kinesic.load(tmp_path / "a.pose")
    moved = read.xy[:, 0, 0, 0] - 320
    np.testing.assert_allclose(moved[np.r_[10:20, 40:50]], time, atol=1e-3)
    assert np.isnan(moved[np.r_[:10, 23:37]]).all()


def test_openpose(tmp_path, tracks):
    from pose_format.utils.openpose import load_openpose_directory

    tracks.save(tmp_path / "json", format="openpose")
    pose = load_openpose_directory(str(tmp_path / "json"), fps=25, width=640, height=360)
    place = pose.header.components[0].points.index("LWrist")
    np.testing.assert_allclose(
        pose.body.data.filled(np.nan)[:, :, place], tracks.xy[:, :, LEFT_WRIST], atol=1e-3
    )
    assert_same(kinesic.load(tmp_path / "json", fps=25), tracks, ("time", "confidence"))
    with pytest.raises(kinesic.KinesicError, match="pass fps=, or its recording="):
        kinesic.load(tmp_path / "json")
    (tmp_path / "json" / "notes.txt").write_text("mine")
    with pytest.raises(kinesic.KinesicError, match=r"notes\.txt"):
        tracks.save(tmp_path / "json", format="openpose", overwrite=True)


def test_coco(tmp_path, tracks):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    tracks.person(1).save(tmp_path / "a.json")
    points = np.zeros((12, 17, 3))
    for at, joint in enumerate(JOINTS):
        points[:, COCO_JOINTS.index(joint)] = np.column_stack([tracks.xy[:, 1, at], [2] * 12])
    shared = {
        "category_id": 1,
        "area": 4000,
        "iscrowd": 0,
        "num_keypoints": 11,
        "bbox": [0, 0, 9, 9],
    }
    people = [
        shared | {"id": n + 1, "image_id": n, "keypoints": points[n].ravel().tolist()}
        for n in range(12)
    ]
    labels = {"info": {}, "images": [{"id": n} for n in range(12)], "categories": [{"id": 1}]}
    (tmp_path / "truth.json").write_text(json.dumps(labels | {"annotations": people}))
    truth = COCO(tmp_path / "truth.json")
    score = COCOeval(truth, truth.loadRes(str(tmp_path / "a.json")), "keypoints")
    score.evaluate(), score.accumulate(), score.summarize()
    assert score.stats[0] == pytest.approx(1)


@pytest.mark.parametrize("people", [1, 2])
def test_deeplabcut(tmp_path, tracks, people):
    from movement.io import load_poses, save_poses

    tracks = tracks if people == 2 else tracks.person(0)
    tracks.save(tmp_path / "a.csv", format="deeplabcut")
    theirs = load_poses.from_dlc_file(tmp_path / "a.csv", fps=25)
    position = theirs.position.transpose("time", "individuals", "keypoints", "space")
    np.testing.assert_allclose(position, tracks.xy, atol=1e-3)
    save_poses.to_dlc_file(theirs, tmp_path / "theirs.csv", split_individuals=False)
    for how in SAVED_AS.keys() - {"sorted"}:
        (tmp_path / "b.csv").write_text(
            SAVED_AS[how]((tmp_path / "theirs.csv").read_text()), newline=""
        )
        assert_same(kinesic.load(tmp_path / "b.csv", fps=25), tracks, ("time", "confidence"))


def test_openface(tmp_path, turning):
    turning.save(tmp_path / "a.csv", format="openface")
    table = pandas.read_csv(tmp_path / "a.csv")
    assert (table.frame[0], table.success.sum(), table.pose_Tz[0]) == (1, 8, 900)
    seen = table[table.success == 1]
    rotation = Rotation.from_euler(
        "XYZ", seen[["pose_Rx", "pose_Ry", "pose_Rz"]].to_numpy(copy=True)
    ).as_matrix()
    np.testing.assert_allclose(rotation, turning.rotation[seen.index, 0], atol=2e-4)
    with pytest.raises(kinesic.KinesicError, match="is for points"):
        turning.save(tmp_path / "a.pose")


def test_convert_applies_corrections_once_however_often_it_runs(tmp_path, tracks):
    tracks.save(tmp_path / "talk.npz")
    edits = [
        swapped(tracks, 1, 2, 4),
        moved(tracks, 0, 3, "left_wrist", (7, 9)),
    ]
    write_corrections(tmp_path / "talk.corrections.json", edits)
    assert "Applied" in command("convert", "talk.npz", "-o", "talk.csv", cwd=tmp_path).stderr
    assert "--size" in command("convert", "talk.csv", "-o", "a.pose", cwd=tmp_path).stderr
    command("convert", "talk.csv", "-o", "a.pose", "--size", "640x360", cwd=tmp_path)
    expected = tracks.xy.copy()
    expected[2:5, 1, 1::2], expected[2:5, 1, 2::2] = (
        tracks.xy[2:5, 1, 2::2],
        tracks.xy[2:5, 1, 1::2],
    )
    expected[3, 0, LEFT_WRIST] = 7, 9
    np.testing.assert_allclose(kinesic.load(tmp_path / "a.pose").xy, expected, atol=1e-3)
    other = replace(tracks, timeline=replace(tracks.timeline, time=tracks.time * 2))
    with pytest.raises(kinesic.KinesicError, match="other frame times"):
        Corrections.named(tmp_path / "talk.corrections.json", None).apply(other)


def test_load_takes_what_a_format_lacks_from_its_keywords(tmp_path, tracks, clip):
    tracks.save(tmp_path / "a.csv", format="deeplabcut")
    read = kinesic.load(tmp_path / "a.csv", recording=clip)
    assert_same(read, tracks, ("time",))
    assert read.metadata.size == (480, 272)
    with pytest.raises(kinesic.KinesicError, match="recording= or size="):
        kinesic.load(tmp_path / "a.csv", fps=25).save(tmp_path / "a.pose")
    kinesic.load(tmp_path / "a.csv", fps=25, size=(640, 360)).save(tmp_path / "a.pose")
    with pytest.raises(kinesic.KinesicError, match="pass overwrite=True to"):
        tracks.save(tmp_path / "a.pose")
