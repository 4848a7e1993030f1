"""YouTube Pose (Charles et al., CVPR 2016), in its own layout."""

from pathlib import Path

import numpy as np

from kinesic.datasets.labelled import LabelledPicture, in_our_order, one_person
from kinesic.datasets.matlab import read_structs

# The set's "head" lies close to the nose.
ORDER = (
    "nose",
    "right_wrist",
    "left_wrist",
    "right_elbow",
    "left_elbow",
    "right_shoulder",
    "left_shoulder",
)


def load_youtube_pose(path: Path) -> list[LabelledPicture]:
    pictures = []
    for video in read_structs(path, "data"):
        name = str(video["videoname"])
        places = np.reshape(video["locs"], (2, len(ORDER), -1)).T - 1.0
        for frame, xy in zip(np.atleast_1d(video["frameids"]), places, strict=True):
            source = path.parent / "GT_frames" / name / f"frame_{int(frame):06d}.jpg"
            pictures.append(one_person(source, name, in_our_order(xy, ORDER)))
    return pictures
