import numpy as np
import pytest
from support.clips import demo_pictures, encode
from support.corrections import view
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


def test_corrections_label_the_joints_that_they_touch(tmp_path):
    video = encode(tmp_path / "a.mp4", demo_pictures()[:4])
    session = view(video)
    session.move(0, 1, WRISTS[0], (300, 200))
    session.move(0, 2, WRISTS[1], None)
    with open_footage(video, None, stills=False) as recording:
        taught = label_with_model(recording, BodyEstimator.open())
        xy = read_user_joints(tmp_path / "a.corrections.json", recording, taught)
    assert np.argwhere(~np.isnan(xy[..., 0])).tolist() == [[1, WRISTS[0]], [2, WRISTS[1]]]
    assert xy[[1, 2], WRISTS].tolist() == [[300, 200], [np.inf, np.inf]]
