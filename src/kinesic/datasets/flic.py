"""FLIC (Sapp and Taskar, CVPR 2013), in its own layout."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from kinesic.core.skeleton import JOINTS
from kinesic.datasets.labelled import LabelledPicture
from kinesic.datasets.matlab import read_structs

COLUMN_OF = {
    "left_shoulder": 0,
    "left_elbow": 1,
    "left_wrist": 2,
    "right_shoulder": 3,
    "right_elbow": 4,
    "right_wrist": 5,
    "left_hip": 6,
    "right_hip": 9,
    "left_eye": 12,
    "right_eye": 13,
    "nose": 16,
}


def load_flic(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """`split` is "train" or "test"; None takes both."""
    columns = [COLUMN_OF[joint] for joint in JOINTS]
    people = defaultdict(list)
    for example in read_structs(path, "examples"):
        if split is None or example[f"is{split}"]:
            key = str(example["filepath"]), str(example["moviename"])
            people[key].append(example["coords"].T[columns] - 1.0)
    return [
        LabelledPicture(
            source=path.parent / "images" / name,
            group=movie,
            xy=np.stack(poses),
            hidden=np.zeros((len(poses), len(JOINTS)), bool),
        )
        for (name, movie), poses in people.items()
    ]
