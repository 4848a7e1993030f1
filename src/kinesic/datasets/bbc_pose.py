"""BBC Pose, its extension (Charles et al.; Pfister et al.) and Short BBC Pose."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.datasets.labelled import LabelledPicture, in_our_order, one_person, reading_labels
from kinesic.datasets.matlab import read_structs
from kinesic.datasets.youtube_pose import ORDER

LABEL_FILES = ("bbcpose.mat", "shortbbcpose.mat")
ORIGINAL_SOURCE = "buehler11"
"""The tracker that labelled the first twenty videos. The extension names another."""


@dataclass(frozen=True, eq=False)
class LabelledFrames:
    numbers: np.ndarray
    xy: np.ndarray
    """(frames, joints, 2), in our order."""


@dataclass(frozen=True, eq=False)
class Broadcast:
    folder: Path
    split: str
    """train, val or test."""
    is_extension: bool
    tracked: LabelledFrames
    """Labelled by a tracker."""
    checked: LabelledFrames
    """The test frames, which people labelled in the real sets."""

    def file(self, number: int) -> Path:
        return self.folder / f"{number}.jpg"

    def pictures(self, frames: LabelledFrames) -> Iterator[LabelledPicture]:
        for number, xy in zip(frames.numbers.tolist(), frames.xy, strict=True):
            yield one_person(self.file(number), self.folder.name, xy)


def find_bbc_labels(path: Path) -> Path | None:
    """`path` is the label file, or the folder that holds the videos' folders."""
    files = [path] if path.is_file() else [*path.glob("*.mat"), *sorted(path.glob("*/*.mat"))]
    return next((file for file in files if file.name.lower() in LABEL_FILES), None)


def load_broadcasts(path: Path) -> list[Broadcast]:
    """The videos whose frames are there: the extension is a download of its own."""
    if (labels := find_bbc_labels(path)) is None:
        raise KinesicError(f"{path} is not BBC Pose: expected code/bbcpose.mat in it")
    with reading_labels(labels):
        videos = read_structs(labels, labels.stem.lower())
        beside = any(child.name.isdigit() for child in labels.parent.iterdir())
        root = labels.parent if beside else labels.absolute().parent.parent
        broadcasts = [_broadcast(root / str(at + 1), video) for at, video in enumerate(videos)]
    if not (present := [video for video in broadcasts if video.folder.is_dir()]):
        raise KinesicError(f"{root} holds no folder of frames, such as 1/")
    return present


def _broadcast(folder: Path, video: dict[str, Any]) -> Broadcast:
    def frames(kind: str) -> LabelledFrames:
        numbers = np.ravel(video.get(f"{kind}_frames", [])).astype(int)
        joints = np.reshape(video.get(f"{kind}_joints", []), (2, len(ORDER), len(numbers)))
        xy = in_our_order(joints.transpose(1, 2, 0) - 1.0, ORDER)
        return LabelledFrames(numbers, xy.transpose(1, 0, 2))

    # Short BBC Pose tests on other frames of the videos that it trains on.
    split, source = video.get("type", "train"), video.get("source", ORIGINAL_SOURCE)
    return Broadcast(folder, str(split), source != ORIGINAL_SOURCE, frames("train"), frames("test"))


def checked_videos(broadcasts: list[Broadcast]) -> list[Broadcast]:
    """Those whose test frames are the set's test."""
    labelled = [video for video in broadcasts if len(video.checked.numbers)]
    return [video for video in labelled if video.split == "test"] or labelled


def load_bbc_pose(path: Path, training: bool) -> list[LabelledPicture]:
    videos = load_broadcasts(path)
    if training:
        return [p for v in videos if v.split == "train" for p in v.pictures(v.tracked)]
    return [picture for v in checked_videos(videos) for picture in v.pictures(v.checked)]
