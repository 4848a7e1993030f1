"""COCO keypoint sets of iBUG's 68 points, whose faces may also have angles and signals."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.face import EXPRESSION, FACE
from kinesic.datasets.labelled import reading_labels
from kinesic.datasets.landmarks import LabelledLandmarks, load_landmarks

POINTS = len(FACE.skeleton.names)
_NO_ANGLES, _NO_SIGNALS = np.full(3, np.nan), np.full(len(EXPRESSION.labels), np.nan)
_NO_BOX, _ALL_VISIBLE = np.full(4, np.nan), np.ones(POINTS, bool)


class FaceLabel(NamedTuple):
    """One face in one picture. What is not labelled is NaN."""

    source: Path
    group: str
    points: np.ndarray
    """(68, 2) in pixels."""
    angles: np.ndarray = _NO_ANGLES
    """Yaw, pitch and roll in degrees."""
    signals: np.ndarray = _NO_SIGNALS
    visible: np.ndarray = _ALL_VISIBLE
    """(68,): false where a point is known to be covered."""
    bbox: np.ndarray = _NO_BOX
    """Left, top, width and height."""
    eyes_closed: bool = False


def read_faces(path: Path) -> list[FaceLabel]:
    """`path` is a label file or its folder."""
    faces = load_landmarks(path, POINTS)
    if not faces:
        raise KinesicError(f"{path} has no face of {POINTS} points")
    with reading_labels(path):
        return [_label(face) for face in faces]


def _label(face: LabelledLandmarks) -> FaceLabel:
    def numbers(name: str, missing: np.ndarray) -> np.ndarray:
        return np.array(face.fields.get(name, missing), float).reshape(missing.shape)

    return FaceLabel(
        face.source,
        face.group,
        face.points[:, :2],
        numbers("angles", _NO_ANGLES),
        numbers("signals", _NO_SIGNALS),
        ~np.isin(np.arange(POINTS), face.fields.get("covered", [])),
        numbers("bbox", _NO_BOX),
        bool(face.fields.get("eyes_closed")),
    )


def write_faces(folder: Path, faces: Sequence[FaceLabel], description: str) -> None:
    """Write `folder/keypoints.json`, for faces with all points and paths relative to `folder`."""
    images, annotations = [], []
    for number, face in enumerate(faces, 1):
        images.append({"id": number, "file_name": face.source.as_posix(), "group": face.group})
        corner = face.points.min(axis=0)
        numbers = {
            "keypoints": np.column_stack([face.points, np.full(POINTS, 2)]).ravel(),
            "bbox": np.concatenate([corner, face.points.max(axis=0) - corner]),
            "angles": face.angles,
            "signals": face.signals,
        }
        annotations.append(
            {"id": number, "image_id": number, "category_id": 1}
            | {"covered": np.flatnonzero(~face.visible).tolist()}
            | {
                name: [None if math.isnan(value) else round(value, 3) for value in values.tolist()]
                for name, values in numbers.items()
                if np.isfinite(values).any()
            }
        )
    coco = {
        "info": {"description": description},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "face", "keypoints": FACE.skeleton.names}],
    }
    (folder / "keypoints.json").write_text(json.dumps(coco), encoding="utf-8")
