import numpy as np
import pytest
from support.sets import write_coco

from kinesic.body.estimate import BodyEstimator
from kinesic.core.skeleton import WRISTS
from kinesic.io.sources import open_footage
from kinesic.labelling.own_labels import merge_user_labels, read_user_joints
from kinesic.labelling.teacher import label_with_model


@pytest.mark.parametrize("name", ["labels.csv", "keypoints.json"])
def test_labels_for_stills_find_their_picture(tmp_path, name):
    wrist = write_coco(tmp_path, 3)[1].xy[0, WRISTS[0]]
    text = f"file,left_wrist_x,left_wrist_y\n1.png,{wrist[0]},{wrist[1]}\n"
    (tmp_path / "labels.csv").write_text(text)
    with open_footage(tmp_path / "images", None, stills=True) as stills:
        taught = label_with_model(stills, BodyEstimator.open())
        labels = merge_user_labels(taught, read_user_joints(tmp_path / name, stills, taught))
    assert np.allclose(labels[labels.frame_index == 1].xy[0, WRISTS[0]], wrist)
