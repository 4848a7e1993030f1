"""Labelled sets of the drawn figure, in other people's layouts."""

import json

import numpy as np
import scipy.io
from PIL import Image

from kinesic.core.skeleton import JOINTS
from kinesic.datasets.figures import draw_figures

COCO_NAMES = [*JOINTS[:3], "left_ear", "right_ear", *JOINTS[3:], "left_knee", "right_knee"]


def write_coco(folder, count=12):
    (folder / "images").mkdir(parents=True)
    figures, images, people = draw_figures(count, seed=50), [], []
    for number, figure in enumerate(figures):
        Image.fromarray(figure.source).save(folder / "images" / f"{number}.png", compress_level=1)
        images.append({"id": number, "file_name": f"images/{number}.png", "group": number // 3})
        triples = [
            [*figure.xy[0, JOINTS.index(name)], 2] if name in JOINTS else [0, 0, 0]
            for name in COCO_NAMES
        ]
        people.append(
            {"image_id": number, "category_id": 1, "keypoints": np.ravel(triples).tolist()}
        )
    categories = [{"id": 1, "keypoints": COCO_NAMES}]
    coco = {"images": images, "annotations": people, "categories": categories}
    (folder / "keypoints.json").write_text(json.dumps(coco))
    return figures


def write_youtube_pose(folder):
    """Two videos with the same three frame names."""
    figures = draw_figures(6, seed=51)
    videos = np.zeros((1, 2), [("videoname", "O"), ("locs", "O"), ("frameids", "O")])
    for at, name in enumerate(["-first", "second"]):
        (folder / "GT_frames" / name).mkdir(parents=True)
        own = figures[3 * at : 3 * at + 3]
        for frame, figure in zip((1, 20, 300), own, strict=True):
            path = folder / "GT_frames" / name / f"frame_{frame:06d}.jpg"
            Image.fromarray(figure.source).save(path, quality=95)
        locs = np.array([figure.xy[0, [0, 8, 7, 6, 5, 4, 3]] for figure in own]).T + 1
        videos[0, at] = name, locs, np.array([[1, 20, 300]])
    scipy.io.savemat(folder / "YouTube_Pose_dataset.mat", {"data": videos})
    return figures


def write_bbc_pose(folder, short=False):
    """Three videos: to train on, to test on, and of the extension. Gives the figures."""
    figures = draw_figures(6, seed=52)
    fields = ["train_frames", "train_joints", "test_frames", "test_joints"]
    fields = fields[::-1] if short else ["videoName", "type", "source", *fields]
    videos = np.zeros((1, 3), [(name, "O") for name in fields])
    kinds = [("train", "buehler11"), ("test", "buehler11"), ("train", "charles13")]
    for at, (split, source) in enumerate(kinds):
        (folder / str(at + 1)).mkdir(parents=True)
        own = figures[2 * at : 2 * at + 2]
        for frame, figure in zip((7, 1200), own, strict=True):
            Image.fromarray(figure.source).save(folder / str(at + 1) / f"{frame}.jpg")
        joints = np.array([figure.xy[0, [0, 8, 7, 6, 5, 4, 3]] for figure in own]).T + 1
        tested = short or split == "test"
        values = {
            "videoName": f"{at}",
            "type": split,
            "source": source,
            "train_frames": np.array([[7.0, 1200]]),
            "train_joints": joints,
            "test_frames": np.array([[1200.0]]) if tested else np.zeros((0, 0)),
            "test_joints": joints[..., 1] if tested else np.zeros((0, 0)),
        }
        videos[0, at] = tuple(values[name] for name in fields)
    (folder / "code").mkdir()
    name = "shortbbcpose" if short else "bbcpose"
    scipy.io.savemat(folder / "code" / f"{name}.mat", {name: videos})
    return figures
