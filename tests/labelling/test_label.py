import json
from dataclasses import replace

import numpy as np
import pytest
from support.clips import ACTOR, RATE, SIZE
from support.commands import assert_refused, kinesic
from support.tracks import bodies, standing

from kinesic.body.estimate import BodyEstimator
from kinesic.core.skeleton import HIPS
from kinesic.datasets.body_sets import load_body_set
from kinesic.io.pictures import read_picture
from kinesic.io.video import VideoFile
from kinesic.labelling import teacher
from kinesic.labelling.select import select_diverse, trusted_labels, unflipped
from kinesic.results.metadata import Metadata

TIME = np.arange(150) / RATE
TRUTH = np.array([ACTOR.joints(time) for time in TIME])


def errors_of(folder):
    images = json.loads((folder / "keypoints.json").read_text())["images"]
    found = np.array(
        [
            (p.xy[0] + 0.5) * SIZE[0] / i["width"] - 0.5
            for p, i in zip(load_body_set(folder), images, strict=True)
        ]
    )
    return (
        np.linalg.norm(found - TRUTH[[image["frame"] for image in images]], axis=-1) / ACTOR.width
    )


def test_labels_must_agree_over_time_and_under_flipping():
    xy = TRUTH.copy()
    xy[70, 7] += 30
    mirrored = unflipped(TRUTH, SIZE[0])
    mirrored[100, 5] += 30
    labels = trusted_labels(bodies(TIME, xy), unflipped(mirrored, SIZE[0]))
    doubted = np.argwhere(np.isnan(labels.xy[..., 0])).tolist()
    assert [70, 7] in doubted
    assert [100, 6] in doubted
    assert len(doubted) <= 4


@pytest.mark.parametrize(("model", "runs"), [("default", [False, True]), ("accurate", [False])])
def test_a_teacher_sees_the_mirror_image_once(clip, monkeypatch, model, runs):
    mirrored, track = [], teacher.track

    def briefly(recording, estimator, options, progress):
        mirrored.append(estimator.mirrored)
        return track(recording, estimator, replace(options, end=0.3), progress)

    monkeypatch.setattr(teacher, "track", briefly)
    with VideoFile(clip) as video:
        taught = teacher.label_with_model(video, BodyEstimator.open(pose=model))
    assert mirrored == runs
    assert len(taught.labels.frame_index) == len(taught.tracks.frame)


def test_varied_poses_come_before_repeats():
    xy = standing(100)
    xy[[20, 50], 7, 1] -= (60, 120)
    assert select_diverse(
        trusted_labels(bodies(np.arange(100.0), xy), None), 10
    ).frame_index.tolist() == [0, 20, 50]


def test_our_teacher_writes_a_set_with_neighbours_masks_and_its_name(clip, tmp_path):
    from pycocotools.coco import COCO

    assert kinesic("label", clip, "-o", tmp_path / "set", "--most", 12).returncode == 0
    assert (
        "model-labelled by kinesic's body-accurate"
        in COCO(tmp_path / "set/keypoints.json").dataset["info"]["description"]
    )
    errors = errors_of(tmp_path / "set")
    assert np.nanmax(np.delete(errors, HIPS, axis=1)) < 0.1
    assert np.nanmax(errors[:, HIPS]) < 0.2
    pictures = load_body_set(tmp_path / "set")
    assert len(pictures) == 12
    for picture in pictures:
        assert sorted(picture.neighbours) == [-1, 1]
        assert all(path.is_file() for path in (*picture.neighbours.values(), picture.mean))
        mask, (x, y) = read_picture(picture.mask), picture.xy[0, 3:5].mean(axis=0).astype(int)
        assert mask[y + 20, x, 0] > 200 > 20 > mask[5, 5, 0]
    assert_refused(kinesic("label", clip, "-o", tmp_path / "set"), "--overwrite")


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.csv", "csv"), ("a.csv", "deeplabcut"), ("a.pose", "pose"), ("a", "openpose")],
)
def test_another_trackers_file_can_teach(clip, tmp_path, name, form):
    tracks = replace(bodies(TIME, TRUTH), metadata=Metadata("clip.mp4", SIZE, ""))
    tracks.save(tmp_path / name, format=form)
    result = kinesic("label", clip, "--teacher", name, "-o", "set", "--most", 5, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert np.nanmax(errors_of(tmp_path / "set")) < 0.01
    assert f"the tracker that wrote {name}" in (tmp_path / "set/keypoints.json").read_text()
