import json

import numpy as np
import pytest
from support.sets import write_coco, write_youtube_pose

from kinesic import KinesicError
from kinesic.core.rotation import from_angles
from kinesic.core.skeleton import NOSE, SHOULDERS
from kinesic.datasets.biwi import read_pose
from kinesic.datasets.body_sets import load_body_set


def test_coco_tells_unlabelled_from_hidden(tmp_path):
    figures = write_coco(tmp_path, 2)
    coco = json.loads((tmp_path / "keypoints.json").read_text())
    coco["annotations"][1]["keypoints"][2:6:3] = 0, 1
    (tmp_path / "keypoints.json").write_text(json.dumps(coco))
    first, second = load_body_set(tmp_path)
    np.testing.assert_allclose(first.xy, figures[0].xy)
    assert first.source == tmp_path / "images/0.png"
    assert np.isnan(second.xy[0, NOSE]).all()
    assert np.flatnonzero(second.hidden[0]).tolist() == [1]


def test_youtube_pose_is_one_based_and_right_first(tmp_path):
    figures = write_youtube_pose(tmp_path)
    pictures = load_body_set(tmp_path)
    assert [picture.group for picture in pictures] == ["-first"] * 3 + ["second"] * 3
    labelled = [0, 3, 4, 5, 6, 7, 8]
    np.testing.assert_allclose(pictures[4].xy[0, labelled], figures[4].xy[0, labelled])
    assert pictures[4].source.name == "frame_000020.jpg"


def test_real_flic_agrees_with_its_coco_copy(shared):
    own = load_body_set(shared / "formats/flic")
    copies = {p.source.stem: p for p in load_body_set(shared / "body/flic_train")}
    compared = 0
    for picture in own:
        assert picture.source.is_file()
        if picture.source.stem in copies:
            ours, theirs = picture.xy[0], copies[picture.source.stem].xy
            shapes = [(xy - xy[NOSE]) / np.ptp(xy[SHOULDERS, 0]) for xy in (ours, *theirs)]
            assert min(np.abs(shape - shapes[0]).max() for shape in shapes[1:]) < 0.03
            compared += 1
    assert compared


def test_biwi_poses_as_text_and_as_floats(tmp_path):
    turn = from_angles(30, -12, 5)
    lines = [" ".join(map(str, row)) for row in turn] + ["", "10 -20 900", ""]
    (tmp_path / "a_pose.txt").write_text("\r\n".join(lines))
    np.float32([10, -20, 900, -12, 30, 5]).tofile(tmp_path / "a_pose.bin")
    for name in ("a_pose.txt", "a_pose.bin"):
        pose = read_pose(tmp_path / name)
        np.testing.assert_allclose(pose[:3], np.column_stack([turn, (10, -20, 900)]), atol=1e-6)


@pytest.mark.parametrize("name", ["keypoints.json", "examples.mat", "YouTube_Pose_dataset.mat"])
def test_broken_labels_are_named(tmp_path, name):
    (tmp_path / name).write_text('{"images": []')
    with pytest.raises(KinesicError, match=name):
        load_body_set(tmp_path)
