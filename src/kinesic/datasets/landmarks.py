"""COCO keypoint files of hands or faces."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.datasets.body_sets import find_labels
from kinesic.datasets.labelled import reading_labels


@dataclass(frozen=True, eq=False, slots=True)
class LabelledLandmarks:
    """One hand or face."""

    source: Path
    group: str
    points: np.ndarray
    """(points, 3): x, y and relative depth in pixels, NaN where there is no label."""
    fields: dict[str, Any]
    """The rest of its annotation, such as `side` or `angles`."""


class Labelled(Protocol):
    @property
    def source(self) -> Path: ...


def points_in_set(path: Path) -> int:
    """How many points a COCO set's first category has, or 0 if `path` is no such set."""
    labels = find_labels(path)
    if labels is None or labels.suffix.lower() != ".json":
        return 0
    with reading_labels(labels):
        return len(json.loads(labels.read_bytes())["categories"][0].get("keypoints", ()))


def load_landmarks(path: Path, count: int) -> list[LabelledLandmarks]:
    """`path` is a label file or its folder. A set of other than `count` points gives none."""
    labels = find_labels(path)
    if labels is None:
        raise KinesicError(f"{path} is no data set: expected keypoints.json in it")
    if labels.suffix.lower() != ".json":
        return []
    with reading_labels(labels):
        coco = json.loads(labels.read_bytes())
        images, loaded = {image["id"]: image for image in coco["images"]}, []
        for fields in coco["annotations"]:
            if len(keypoints := fields.pop("keypoints", ())) != 3 * count:
                continue
            points, image = (
                np.array(keypoints, np.float32).reshape(-1, 3),
                images[fields["image_id"]],
            )
            unlabelled = points[:, 2] == 0
            points[:, 2] = fields.pop("z", np.nan)
            points[unlabelled] = np.nan
            group = str(image.get("group", image["id"]))
            source = labels.parent / image["file_name"]
            loaded.append(LabelledLandmarks(source, group, points, fields))
    return loaded


def pictures_of(labels: Iterable[Labelled]) -> list[Path]:
    """Each once, in the order of its first label."""
    return list(dict.fromkeys(label.source for label in labels))


def size_of(xy: np.ndarray) -> float:
    """The longer side of the box around (points, 2), of which some may be NaN."""
    return float((np.fmax.reduce(xy) - np.fmin.reduce(xy)).max())
