import shutil

import numpy as np
import pytest
from support.sets import write_bbc_pose

from kinesic import KinesicError
from kinesic.core.skeleton import SEVEN
from kinesic.datasets.bbc_pose import load_broadcasts
from kinesic.datasets.body_sets import load_body_set


def names(pictures):
    return [f"{picture.group}/{picture.source.name}" for picture in pictures]


def test_splits_joints_and_the_extension(tmp_path):
    figures = write_bbc_pose(tmp_path)
    (tested,) = load_body_set(tmp_path)
    assert tested.source == tmp_path / "2" / "1200.jpg"
    assert np.allclose(tested.xy[0, SEVEN], figures[3].xy[0, SEVEN])
    trained = load_body_set(tmp_path / "code" / "bbcpose.mat", training=True)
    assert names(trained) == ["1/7.jpg", "1/1200.jpg", "3/7.jpg", "3/1200.jpg"]
    assert np.allclose(trained[2].xy[0, SEVEN], figures[4].xy[0, SEVEN])
    assert [video.is_extension for video in load_broadcasts(tmp_path)] == [False, False, True]
    shutil.rmtree(tmp_path / "3")
    assert len(load_broadcasts(tmp_path)) == 2


def test_short_bbc_pose_is_read_by_field_names(tmp_path):
    figures = write_bbc_pose(tmp_path, short=True)
    tested = load_body_set(tmp_path)
    assert names(tested) == ["1/1200.jpg", "2/1200.jpg", "3/1200.jpg"]
    assert np.allclose(tested[2].xy[0, SEVEN], figures[5].xy[0, SEVEN])


def test_a_cut_off_label_file_is_refused(tmp_path):
    write_bbc_pose(tmp_path)
    labels = tmp_path / "code" / "bbcpose.mat"
    labels.write_bytes(labels.read_bytes()[:400])
    with pytest.raises(KinesicError, match="cannot read the labels"):
        load_broadcasts(tmp_path)
