"""Open a labelled body set in whichever layout it has."""

from pathlib import Path

from kinesic.core.errors import KinesicError
from kinesic.datasets import bbc_pose
from kinesic.datasets.coco import load_coco
from kinesic.datasets.flic import load_flic
from kinesic.datasets.labelled import LabelledPicture, reading_labels
from kinesic.datasets.youtube_pose import load_youtube_pose

LABEL_FILES = ("keypoints.json", "YouTube_Pose_dataset.mat", "examples.mat")


def find_labels(path: Path) -> Path | None:
    candidates = [path / name for name in LABEL_FILES] if path.is_dir() else [path]
    return next(filter(Path.is_file, candidates), None) or bbc_pose.find_bbc_labels(path)


def load_body_set(path: Path, training: bool = False) -> list[LabelledPicture]:
    """`path` is a label file or its folder. Where a set has splits, `training` picks one."""
    labels = find_labels(path)
    if labels is None:
        names = ", ".join((*LABEL_FILES, *bbc_pose.LABEL_FILES))
        raise KinesicError(f"{path} is no data set: expected one of {names} in it")
    with reading_labels(labels):
        if labels.suffix.lower() == ".json":
            pictures = load_coco(labels)
        elif labels.name == "examples.mat":
            pictures = load_flic(labels, "train" if training else None)
        elif labels.name.lower() in bbc_pose.LABEL_FILES:
            pictures = bbc_pose.load_bbc_pose(labels, training)
        else:
            pictures = load_youtube_pose(labels)
    if not pictures:
        raise KinesicError(f"{labels} has no person labelled with our joints")
    return pictures


def labels_one_subject(path: Path) -> bool:
    """Whether the set follows one main person through each of its videos."""
    labels = find_labels(path)
    return labels is not None and labels.suffix.lower() != ".json" and labels.name != "examples.mat"
